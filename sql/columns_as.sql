\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- "as" says what a number or a string stands for.
SELECT type, field, unit, read_as(type, field, jsonb_build_object('as', unit)) FROM (VALUES
	('timestamptz', '1700000000', 'epoch_s'), ('timestamptz', '1700000000.007', 'epoch_s'), ('timestamptz', '"1700000000007"', 'epoch_ms'),
	('timestamptz', '-1', 'epoch_ms'), ('timestamp', '1700000000000007', 'epoch_us'), ('timestamptz', '1700000000000007000', 'epoch_ns'),
	('date', '19675', 'epoch_days'), ('date', '-1', 'epoch_s'), ('date[]', '[0,null]', 'epoch_days'), ('text', '0', 'epoch_ms'),
	('timestamptz', '1700000000007000', 'epoch_s'), ('timestamptz', '"2023-11-14"', 'epoch_ms'),
	('interval', '-90.5', 'seconds'), ('time', '34200000', 'milliseconds'), ('interval', '1500', 'microseconds'), ('interval', '2000', 'nanoseconds'),
	('bytea', '"+/8="', 'base64'), ('bytea', '"-_8"', 'base64'), ('text', '"aMOp"', 'base64'), ('bytea', '"a!"', 'base64'),
	('bytea', '"0x00FF"', 'hex'), ('bytea', '"abc"', 'hex'), ('bytea', '"AP8="', 'text'), ('bit(10)', '"BQI="', 'bits'),
	('jsonb', '"{\"a\": 1}"', 'json'), ('int[]', '"[1, 2]"', 'json')) given(type, field, unit);

-- Kafka Connect's decimals are base64, even one that looks like a number.
SELECT field, read_as('numeric', field, '{"as": "decimal", "scale": 2}')
FROM unnest(ARRAY['"+y4="', '"AMg="', '"1234"', '"AQAAAAAAAAAAAA=="', '12.5']) field;
SELECT read_as('numeric', '"+y4="');

\set SHOW_CONTEXT never
SELECT read_as('numeric', '1', '{"as": "decimal"}');
SELECT read_as('date', '1', '{"as": "epoch"}');
