\pset format unaligned
\pset tuples_only on
-- Lengths, counts and choices are all checked.
SELECT avro('text', '"string"', value) FROM unnest('{\\x,\\x0461,\\x01,\\xfeffffffffffffffff01,\\x02ff,\\x026100}'::bytea[]) value;
SELECT avro('bigint', '"long"', '\xffffffffffffffffff7f'), avro('bigint', '"int"', '\x8080808010');
SELECT avro('bool', '"boolean"', '\x02');
SELECT avro('text', '["null","string"]', '\x04');
SELECT avro('text', '{"type":"enum","name":"E","symbols":["A"]}', '\x01');
SELECT avro('text', '"string"', '\x0200');

-- A few bytes that stand for millions of nulls, and a type without an end.
SELECT avro('jsonb', '{"type":"array","items":"null"}', '\xfeffff0700');
SELECT avro('jsonb', '{"type":"array","items":"null"}', '\xffffffffffffffffff01');
SELECT avro('jsonb', '"R"', '');

-- A value that does not fit is shown.
SELECT avro('int', '{"type":"array","items":"int"}', '\x020200');

-- Schemas.
SELECT avro('text', schema, '') FROM unnest(ARRAY['"Nope"', '7', '[["null"]]', '{"type":"fixed","name":"F","size":-1}', '{"type":"record","name":"X"}', '{']) schema;
CREATE TABLE schemaless (id int PRIMARY KEY, ver int);
SELECT lww.create_sink('schemaless', 'schemaless', version_columns => '{ver}', format => 'avro');
SELECT lww.create_sink('schemaless', 'schemaless', version_columns => '{ver}', format => 'avro', schemas => '{"type":"record"}');
SELECT lww.create_sink('schemaless', 'schemaless', version_columns => '{ver}', schemas => '{"value":"int"}');
