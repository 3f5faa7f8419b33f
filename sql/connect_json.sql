\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE connected (id int PRIMARY KEY, ver bigint, price numeric, day date, at timestamptz, opens time, raw bytea, days date[]);
SELECT lww.create_sink('connected', 'connected', version_columns => '{ver}');
CREATE FUNCTION with_schema(scale int, payload text) RETURNS text LANGUAGE sql RETURN format('{"schema":{"type":"struct","fields":[
	{"field":"price","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"%s"}},
	{"field":"day","type":"int32","name":"org.apache.kafka.connect.data.Date"},
	{"field":"at","type":"int64","name":"org.apache.kafka.connect.data.Timestamp"},
	{"field":"opens","type":"int32","name":"org.apache.kafka.connect.data.Time"}, {"field":"raw","type":"bytes"},
	{"field":"days","type":"array","items":{"type":"int32","name":"org.apache.kafka.connect.data.Date"}}]},"payload":%s}', scale, payload);
SET timezone = 'UTC';
SET datestyle = 'ISO';

SELECT in_every_order('connected',
	with_schema(2, '{"id":1,"ver":1,"price":"+y4=","day":19675,"at":1700000000007,"opens":34200000,"raw":"AP8=","days":[0,1]}'),
	with_schema(2, '{"id":2,"ver":1,"price":"AMg="}'),
	-- Each record is read by its own schema, or by none.
	with_schema(3, '{"id":3,"ver":1,"price":"1234"}'), with_schema(2, '{"id":4,"ver":1,"price":"1234"}'),
	'{"id":5,"ver":1,"price":"1234"}', '{"schema":null,"payload":{"id":6,"ver":1}}', with_schema(2, '{"id":7,"ver":1,"price":1.25}'),
	'{"payload": {"id":8,"ver":1,"day":1}, "schema": {"type":"struct","fields":[{"field":"day","name":"io.debezium.time.Date"}]}}',
	-- A record that merely has fields of those names is no envelope.
	'{"id":9,"ver":1,"schema":{"type":"struct"},"payload":{"id":0}}');
