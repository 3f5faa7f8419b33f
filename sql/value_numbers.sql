\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- Integers never pass through a double, and are never rounded.
SELECT field, read_as('bigint', field) FROM unnest(ARRAY['9007199254740993', '-9223372036854775808', '9223372036854775808',
	'3.0', '1e3', '9007199254740993.0', '"42"', '" 42 "', '3.5', '1e-1', '"1,234"', '""', 'true', '[1]']) field;
SELECT read_as('smallint', '32768');

-- Other numbers follow their type's own rules, modifiers included.
SELECT type, field, read_as(type, field) FROM (VALUES
	('numeric', '12345678901234567890.123456789012345678901'), ('numeric', '"1.50"'), ('numeric', '"1,50"'),
	('numeric(5,2)', '1.005'), ('numeric(5,2)', '1000'), ('float8', '0.1'), ('float8', '"NaN"'), ('float4', '1e39'),
	('jsonb', '{"n": 9007199254740993.10}'), ('text', '1.10')) given(type, field);

-- The input function of money skips commas wherever they are.  A sink takes them only between thousands.
SELECT field, read_as('money', field) FROM unnest(ARRAY['12.5', '"$1,234.50"', '"-$1,234.50"', '"1,50"', '"$1,50"', '"$1.234,50"']) field;

SELECT field, read_as('boolean', field) FROM unnest(ARRAY['true', '"false"', '"TRUE"', '"yes"', '0', '2', '"maybe"']) field;
