\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CALL new_sink('own_key');

-- A null value under this key would delete another row.
SELECT lww.apply('own_key', '{"id":1,"ver":1}', '{"id":7}');
SELECT key, try('own_key', '{"id":1,"ver":1}', key) FROM unnest(ARRAY['{"id":11}', '{"ID": "7", "x": 1}',
	'{"schema":{"type":"struct","fields":[{"field":"id","type":"int32"}]},"payload":{"id":7}}']) key;

-- Keys that agree, or that only route.
SELECT key, try('own_key', '{"id":1,"ver":1}', key)
FROM unnest(ARRAY['{"id":1}', '{ "id" : "1" }', '{"id":1.0,"x":2}', '{"customer":7}', '7', '{broken', '']) key;
SELECT lww.alter_sink('own_key', ignore_fields => '{key}');
SELECT lww.apply('own_key', '{"id":1,"ver":2}', '{"id":7}');

-- A key in Avro is compared too, unless its schema is unknown.
CREATE TABLE keyed_avro (id int PRIMARY KEY, ver int);
SELECT lww.create_sink('keyed_avro', 'keyed_avro', version_columns => '{ver}', format => 'avro', schemas => '{
	"1": {"type":"record","name":"V","fields":[{"name":"id","type":"int"},{"name":"ver","type":"int"}]},
	"2": {"type":"record","name":"K","fields":[{"name":"id","type":"int"}]}}');
SELECT key, action FROM unnest('{\\x000000000202, \\x00000000020e, \\x00000000030e, \\x0000000002000007}'::bytea[]) key,
	lww.preview('keyed_avro', records => ARRAY[('\x00000000010202', key, NULL, NULL, NULL, NULL, NULL)::lww.record]);

-- Debezium's key is the source's.  With any other the sink stops, and parks nothing.
CALL new_debezium_sink('narrow_key', 'tenant int');
SELECT * FROM lww.apply_batch('narrow_key', ARRAY[(convert_to(change('c', 1, '{"id":1,"tenant":5}'), 'UTF8'),
	'{"tenant":5,"id":1}', NULL, NULL, NULL, NULL, NULL)::lww.record]);
SELECT action FROM lww.preview('narrow_key', records => ARRAY[(convert_to(change('c', 1, '{"id":1,"tenant":5}'), 'UTF8'),
	'{"tenant":5}', NULL, NULL, NULL, NULL, NULL)::lww.record]);
SELECT try('narrow_key', change('c', 1, '{"id":1,"tenant":5}'), '{"id":1}');
CREATE TABLE wide_key (id int, region text, PRIMARY KEY (id, region));
SELECT lww.create_sink('wide_key', 'wide_key', envelope => 'debezium');
SELECT try('wide_key', change('c', 1, '{"id":1,"region":"eu"}'), '{"id":1}');

-- The user may vouch for it, and a part of the key may come from outside the row.
SELECT lww.alter_sink('wide_key', ignore_fields => '{key}');
SELECT try('wide_key', change('c', 1, '{"id":1,"region":"eu"}'), '{"id":1}');
SELECT lww.alter_sink('wide_key', ignore_fields => '{}', columns => '{"region": "topic"}');
SELECT lww.apply('wide_key', change('c', 1, '{"id":1}'), '{ "id": 1 }', topic => 'us');

-- A key that is not even of the column's type disagrees too, and gets the same advice.
CALL new_sink('routed_by_name');
SELECT lww.apply('routed_by_name', '{"id":1,"ver":1}', '{"id":"customer-7"}');
