\pset format unaligned
\pset tuples_only on
-- Primitives.  A float keeps its shortest digits.
SELECT avro('int', '"int"', '\x03'), avro('bigint', '"long"', '\xffffffffffffffffff01'), avro('bool', '"boolean"', '\x01');
SELECT avro('float8', '"float"', '\xcdcccc3d'), avro('numeric', '"double"', '\x000000000000f8bf'), avro('float8', '"double"', '\x000000000000f87f');
SELECT avro('text', '"string"', '\x04c3a9'), avro('bytea', '"bytes"', '\x0400ff'), avro('text', '"null"', '');
SELECT avro('bytea', '{"type":"fixed","name":"F","size":2}', '\x0102'), avro('text', '{"type":"enum","name":"E","symbols":["A","B"]}', '\x02');

-- A union is the value of its branch.
SELECT avro('text', '["null","int","string"]', branch) FROM unnest('{\\x00,\\x0254,\\x040278}'::bytea[]) branch;

-- Arrays and maps come in blocks, of which some give their size.
SELECT avro('int[]', '{"type":"array","items":["null","int"]}', '\x0202020306000204' || '\x00'::bytea);
SELECT avro('jsonb', '{"type":"map","values":"bytes"}', '\x02026104000100');

-- A named type can hold itself, and be used by its short or its full name.
SELECT avro('jsonb', '{"type":"record","name":"L","fields":[{"name":"x","type":"int"},{"name":"next","type":["null","n.L"]},{"name":"other","type":["null","L"]}]}', '\x020204000000');
CREATE TYPE avro_pair AS (x int, at date);
SELECT avro('avro_pair', '{"type":"record","name":"P","fields":[{"name":"x","type":"int"},{"name":"at","type":{"type":"int","logicalType":"date"}}]}', '\x0202');

-- Logical types; one that is unknown or does not fit is ignored.
SELECT avro('numeric', '{"type":"bytes","logicalType":"decimal","precision":4,"scale":2}', '\x04fb2e'),
	   avro('numeric', '{"type":"fixed","name":"D","size":1,"logicalType":"decimal","precision":2}', '\x7f'),
	   avro('numeric', '{"type":"bytes","logicalType":"big-decimal"}', '\x080404d206');
SELECT logical, avro(type, format('{"type":"%s","logicalType":"%s"}', base, logical), '\xd00f')
FROM (VALUES ('time', 'int', 'time-millis'), ('time', 'long', 'time-micros'), ('timestamptz', 'long', 'timestamp-millis'),
			 ('timestamptz', 'long', 'timestamp-micros'), ('timestamp', 'long', 'local-timestamp-nanos'),
			 ('int', 'int', 'unheard-of'), ('timestamptz', 'int', 'timestamp-millis')) v(type, base, logical);
SELECT avro('uuid', '{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}', '\x000102030405060708090a0b0c0d0e0f');
SELECT avro('interval', '{"type":"fixed","name":"D","size":12,"logicalType":"duration"}', '\x0e00000003000000dd050000');

-- Connect's and Debezium's.
SELECT avro('timestamp', '{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}', '\x02'),
	   avro('jsonb', '{"type":"string","connect.name":"io.debezium.data.Json"}', '\x065b315d'),
	   avro('bit(3)', '{"type":"bytes","connect.name":"io.debezium.data.Bits","connect.parameters":{"length":"3"}}', '\x0206'),
	   avro('numeric', '{"type":"record","name":"VariableScaleDecimal","namespace":"io.debezium.data","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}', '\x02020f');

-- Within JSON, decimals are numbers and times are as in ISO 8601.
SELECT avro('jsonb', '{"type":"array","items":[{"type":"bytes","logicalType":"decimal","scale":1},{"type":"long","logicalType":"timestamp-millis"},"double","string"]}',
			'\x0800020f020204000000000000f07f0604220a00');

-- So they are when they stand alone in it.
SELECT avro('jsonb', '{"type":"int","logicalType":"date"}', '\x02'), avro('jsonb', '"bytes"', '\x0400ff');
