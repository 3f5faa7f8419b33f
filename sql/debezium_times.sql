-- Dates, times and intervals in each time.precision.mode and interval.handling.mode.
SELECT name, value, stored_as(type, jsonb_build_object('name', CASE WHEN name LIKE 'data.%' THEN 'org.apache.kafka.connect.'
																	 ELSE 'io.debezium.time.' END || name), value::json)
FROM (VALUES
	-- adaptive, microseconds and nanoseconds
	('date', 'Date', '19782'), ('date', 'Date', '-1'), ('date', 'Date', '-719163'),
	('time', 'Time', '45296789'), ('time', 'MicroTime', '45296789012'), ('time', 'MicroTime', '86400000000'),
	('time', 'NanoTime', '45296789012000'),
	('timestamp', 'Timestamp', '1709210096789'), ('timestamp', 'MicroTimestamp', '1709210096789012'),
	('timestamp', 'MicroTimestamp', '-1'), ('timestamp', 'NanoTimestamp', '1709210096789012000'),
	-- connect
	('date', 'data.Date', '19782'), ('time', 'data.Time', '45296789'), ('timestamp', 'data.Timestamp', '1709210096789'),
	-- isostring
	('date', 'IsoDate', '"2024-02-29Z"'), ('time', 'IsoTime', '"12:34:56.789012Z"'),
	('timestamp', 'IsoTimestamp', '"2024-02-29T12:34:56.789012Z"'),
	-- with a zone, in every mode
	('timestamptz', 'ZonedTimestamp', '"2024-02-29T13:34:56.789012+01:00"'),
	('timestamptz', 'ZonedTimestamp', '"+12024-02-29T12:34:56Z"'), ('timestamptz', 'ZonedTimestamp', '"-0043-03-15T12:00:00Z"'),
	('timetz', 'ZonedTime', '"12:34:56.789Z"'), ('int', 'Year', '2024'),
	-- infinities
	('date', 'Date', '-2147472692'), ('date', 'Date', '-2147472691'),
	('timestamp', 'MicroTimestamp', '9223372036825200000'), ('timestamp', 'MicroTimestamp', '-9223372036832400000'),
	('timestamp', 'NanoTimestamp', '9223372036854775807'), ('timestamp', 'NanoTimestamp', '-9223372036854775808'),
	('timestamp', 'Timestamp', '9223372036825200000'),
	('timestamptz', 'ZonedTimestamp', '"infinity"'), ('timestamptz', 'ZonedTimestamp', '"-infinity"'),
	-- intervals
	('interval', 'MicroDuration', '93784000005'), ('interval', 'MicroDuration', '-1500000'),
	('interval', 'NanoDuration', '1500000000'),
	('interval', 'Interval', '"P1Y2M3DT4H5M6.78S"'), ('interval', 'Interval', '"P-1Y-2M3DT-4H-5M-6.78S"')
) AS given (type, name, value);
