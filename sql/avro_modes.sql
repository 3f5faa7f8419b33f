\pset format unaligned
\pset tuples_only on
-- A new column takes its type from the schema, even while it is null.
CREATE TABLE avro_growing (id int PRIMARY KEY, ver int);
SELECT lww.create_sink('avro_growing', 'avro_growing', version_columns => '{ver}', format => 'avro', on_new_field => 'add',
	key_format => 'avro', schemas => '{"key": "int", "value": {"type":"record","name":"R","fields":[{"name":"ver","type":"int"},
		{"name":"at","type":["null",{"type":"long","logicalType":"local-timestamp-micros"}]},
		{"name":"tags","type":{"type":"array","items":"string"}}, {"name":"either","type":["int","string"]}]}}');
SELECT lww.apply('avro_growing', '\x0200000054'::bytea, '\x0e');
SELECT attname, atttypid::regtype FROM pg_attribute WHERE attrelid = 'avro_growing'::regclass AND attnum > 2 ORDER BY attnum;
SELECT * FROM avro_growing;

-- Debezium's envelope, with its marker in a string and in bytes; a key update's header is JSON.
CREATE TABLE avro_cdc (id int PRIMARY KEY, big text, blob bytea);
SELECT lww.create_sink('avro_cdc', 'avro_cdc', envelope => 'debezium', format => 'avro', key_format => 'avro', schemas => '{
	"key": {"type":"record","name":"Key","fields":[{"name":"id","type":"int"}]},
	"value": {"type":"record","name":"Envelope","fields":[
		{"name":"after","type":["null",{"type":"record","name":"Value","fields":[{"name":"big","type":"string"},{"name":"blob","type":"bytes"}]}]},
		{"name":"source","type":{"type":"record","name":"Source","fields":[{"name":"sequence","type":"string"}]}},
		{"name":"op","type":"string"}]}}');
CREATE FUNCTION sized(bytea) RETURNS bytea LANGUAGE sql RETURN set_byte('\x00', 0, 2 * length($1)) || $1;
CREATE FUNCTION avro_change(op bytea, lsn int, big bytea) RETURNS bytea LANGUAGE sql
RETURN coalesce('\x02' || sized(big) || sized(big), '\x00') || sized(format('["%s","%1$s"]', lsn)::bytea) || sized(op);
SELECT lww.apply('avro_cdc', avro_change('u', 2, '__debezium_unavailable_value'), '\x02');
SELECT lww.apply('avro_cdc', avro_change('c', 1, 'kept'), '\x02');
SELECT lww.apply('avro_cdc', avro_change('d', 3, NULL), '\x02', '{"__debezium.newkey": "{\"id\":2}"}');
SELECT lww.apply('avro_cdc', avro_change('c', 3, '__debezium_unavailable_value'), '\x04', '{"__debezium.oldkey": "{\"id\":1}"}');
SELECT * FROM avro_cdc;
