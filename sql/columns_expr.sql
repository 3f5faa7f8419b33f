\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- $1 is the field as text, or as what "as" makes of it.  It is a parameter, so quotes in it are only data.
SELECT expr, read_as(type, field, options::jsonb || jsonb_build_object('expr', expr)) FROM (VALUES
	('text', '"O''Brien''); --"', 'lower($1)', '{}'), ('numeric', '1250', '$1::numeric / 100', '{}'),
	('date', '"01/02/2024"', 'to_date($1, ''DD/MM/YYYY'')', '{}'), ('int', '""', 'nullif($1, '''')::int', '{}'),
	('int', '1700000000007', 'extract(year FROM $1)', '{"as": "epoch_ms"}'), ('int', '[4,5]', 'jsonb_array_length($1)', '{"as": "json"}'),
	('text', 'null', 'coalesce($1, ''none'')', '{}'), ('text', '"ignored"', '''constant''', '{}'),
	('int', '"x"', '$1::int', '{}'), ('varchar(2)', '"abc"', '$1', '{}')) given(type, field, expr, options);

-- It must be one expression, of the column's type, that a replay would repeat.
\set VERBOSITY terse
SELECT read_as('text', '1', '{"expr": "random()"}');
SELECT read_as('text', '1', '{"expr": "now()"}');
SELECT read_as('text', '1', '{"expr": "current_date"}');
SELECT read_as('date', '1', '{"expr": "coalesce($1::date, ''today'')"}');
SELECT read_as('timestamptz', '1', '{"expr": "''now''"}');
SELECT read_as('text', '1', '{"expr": "(SELECT 1)"}');
SELECT read_as('text', '1', '{"expr": "1 FROM pg_class"}');
SELECT read_as('int', '1', '{"expr": "lower($1)"}');
