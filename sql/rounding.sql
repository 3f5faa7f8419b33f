\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- A key or a version that its column would round.
CREATE TABLE coarse (day date, size numeric(3,1), weight real, at timestamptz(0), PRIMARY KEY (day, size, weight));
SELECT lww.create_sink('coarse', 'coarse', version_columns => '{at}', columns => '{"at": "timestamp"}');
SELECT lww.create_sink('coarse', 'coarse', version_columns => '{at}');
SELECT field, try('coarse', ('{"day":"2024-02-01","size":1.50,"weight":0.1,"at":"2024-02-01T10:00:00.000Z"}'::jsonb || field)::text)
FROM unnest('{"{}", "{\"day\":\"2024-02-01T00:00:00+02:00\"}", "{\"day\":\"2024-02-01T10:00:00Z\"}", "{\"size\":1.55}",
			  "{\"weight\":16777217}", "{\"at\":\"2024-02-01T10:00:00.4Z\"}"}'::jsonb[]) field;

-- An expression rounds on purpose.
SELECT lww.alter_sink('coarse', columns => '{"day": {"expr": "$1::date"}}');
SELECT lww.apply('coarse', '{"day":"2024-02-02T10:00:00Z","size":1,"weight":1,"at":"2024-02-01T10:00:00Z"}');

-- Content whose schema has more than the column holds is bad only if the value changes.
SELECT type, value, split_part(stored_as(type, schema::jsonb, value::json), E'\n', 1) FROM (VALUES
	('date', '{"type":"int64","name":"io.debezium.time.Timestamp"}', '1709164800000'),
	('date', '{"type":"int64","name":"io.debezium.time.Timestamp"}', '1709210096789'),
	('date', '{"type":"string","name":"io.debezium.time.ZonedTimestamp"}', '"2024-02-29T12:34:56Z"'),
	('timestamp(3)', '{"type":"int64","name":"io.debezium.time.MicroTimestamp"}', '1709210096789000'),
	('timestamp(3)', '{"type":"int64","name":"io.debezium.time.MicroTimestamp"}', '1709210096789012'),
	('time(0)', '{"type":"int32","name":"io.debezium.time.Time"}', '45296789'),
	('interval(0)', '{"type":"int64","name":"io.debezium.time.MicroDuration"}', '1500000'),
	('real', '{"type":"double"}', '0.1'), ('real', '{"type":"double"}', '0.10000000149011612'), ('real', '{"type":"float"}', '3.1415927'),
	('real', '{"type":"double"}', '3.141592653589793'), ('float8', '{"type":"int64"}', '9007199254740993'),
	('numeric(9,2)', '{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"4"}}', '"MAw="'),
	('numeric(9,2)', '{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"4"}}', '"MDk="')
) AS given (type, schema, value);

-- Without a schema, digits are not cut either.  But a float is a float, and its noise is no digit.
SELECT type, field, split_part(read_as(type, field), '. Give', 1) FROM (VALUES
	('numeric(9,2)', '1.2300'), ('numeric(9,2)', '1.2345'), ('numeric(9,2)', '12e-3'), ('numeric(9,2)[]', '[1, 1.005]'), ('numeric(9,-2)', '150'),
	('numeric(9,2)', '0.30000000000000004'), ('money', '1.005'), ('real', '3.141592653589793')) AS given (type, field);
SELECT read_as('numeric(9,2)', '1.2345', '{"expr": "$1::numeric(9,2)"}');

-- A sum would round its delta.
CALL new_ledger('coarse_ledger', 'balance numeric(3,1)', '{"balance": {"combine": "sum"}}');
SELECT try('coarse_ledger', '{"id":1,"seq":1,"balance":0.04}'), try('coarse_ledger', '{"id":1,"seq":1,"balance":-50}'),
	   try('coarse_ledger', '{"id":1,"seq":2,"balance":120}');

-- A difference of doubles, as 5.01 - 5, has more noise than its last digits.
SELECT field, left(read_as('numeric(20,2)', field), 44)
FROM unnest('{0.009999999999999787, 5.551115123125783e-17, 0.3333333333333333, 0.0100000001, 12345678901234.561}'::text[]) field;
