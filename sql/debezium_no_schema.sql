-- Without a schema a unit or a scale is unknown.  It is never guessed: the record is bad, and says what to set.
SELECT stored_as(type, NULL, value::json) FROM (VALUES
	('timestamp', '1709210096789'), ('date', '19782'), ('time', '45296789'), ('interval', '1500000'),
	('numeric', '"MDk="'), ('numeric', '"1234"'), ('bytea', '"+/8A"'), ('bit(10)', '"AQI="')
) AS given (type, value) \g (format=unaligned)

-- With that set, or where the value can mean only one thing, it is read.
SELECT type, value, stored_as(type, NULL, value::json, entry::jsonb) FROM (VALUES
	('timestamp', '1709210096789', '{"as":"epoch_ms"}'), ('date', '19782', '{"as":"epoch_days"}'),
	('time', '45296789', '{"as":"milliseconds"}'), ('interval', '1500000', '{"as":"microseconds"}'),
	('numeric', '"MDk="', '{"as":"decimal","scale":2}'), ('numeric', '"1234"', '{"as":"text"}'),
	('bytea', '"+/8A"', '{"as":"base64"}'), ('bit(10)', '"AQI="', '{"as":"bits"}'),
	('numeric', '"12.34"', '{}'), ('numeric', '1234', '{}'), ('timestamptz', '"2024-02-29T12:34:56Z"', '{}'),
	('jsonb', '"{\"a\":1}"', '{}')
) AS given (type, value, entry);

-- A parked record lands once the sink has been told.
CALL new_debezium_sink('unitless', 'v date');
SELECT * FROM lww.apply_batch('unitless', records(change('c', 1, '{"id":1,"v":19782}')));
SELECT lww.alter_sink('unitless', columns => '{"v":{"as":"epoch_days"}}');
SELECT * FROM lww.retry('unitless');
SELECT to_json(v) FROM unitless;

-- The "as" of the default time mode goes on serving if the connector changes to isostring.
SELECT stored_as('time', NULL, '"12:34:56Z"', '{"as":"microseconds"}'),
	   stored_as('timestamp', NULL, '"2024-02-29T12:34:56Z"', '{"as":"epoch_us"}');
