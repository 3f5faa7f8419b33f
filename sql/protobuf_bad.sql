\pset format unaligned
\pset tuples_only on
SELECT proto('text', 'string v = 1;', value)
FROM unnest('{\\x0a0561,\\x0affffffffffffffffff01,\\x0a01ff,\\x0801,\\x00,\\x0f,\\x14,\\x13,\\x131c}'::bytea[]) value;
SELECT proto('int[]', 'repeated fixed32 v = 1;', '\x0a03010203');
SELECT proto('timestamptz', 'google.protobuf.Timestamp v = 1;', '\x0a0a08ffffffffffffffff7f');

-- Groups nest without lengths, so it is easy to make many.
SELECT proto('jsonb', 'optional group V = 1 { optional group W = 1 { optional M m = 2; } }', '\x0b0b0c0c', 'proto2');
SELECT proto('int', 'int32 v = 1;', (repeat(e'\x13', 100000) || repeat(e'\x14', 100000))::bytea);
WITH RECURSIVE nested(depth, value) AS (
	SELECT 0, ''::bytea UNION ALL
	SELECT depth + 1, set_byte(set_byte('\x0a0000', 1, length(value) % 128 + 128), 2, length(value) / 128) || value FROM nested WHERE depth < 300)
SELECT proto('jsonb', 'M v = 1;', value) FROM nested WHERE depth = 300;

-- Schemas.
SELECT proto('text', fields, '') FROM unnest(ARRAY['Nope v = 1;', 'int32 v;', repeat('message N { ', 40) || repeat('}', 40)]) fields;
SELECT decoded('text', 'protobuf', 'CgUK', '');
SELECT proto('int', 'int32 w = 1; int32 v = 1;', '\x0807');

-- Another message in place of a well-known one is not its zero, and a time of day does not carry.
SELECT proto('text', type || ' v = 1;', value) FROM (VALUES
	('google.protobuf.Timestamp', '\x0a030a0161'::bytea), ('confluent.type.Decimal', '\x0a020807'),
	('google.type.TimeOfDay', '\x0a02105a'), ('google.type.Date', '\x0a02100d')) v(type, value);
