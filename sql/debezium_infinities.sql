-- What Debezium 3.7.1 sends for an infinite date in its default mode, and for dates and timestamps in isostring.
SELECT name, value, stored_as(type, jsonb_build_object('name', 'io.debezium.time.' || name), value::json) FROM (VALUES
	('date', 'Date', '2146033979'), ('date', 'Date', '-2147472691'),
	('date', 'IsoDate', '"+5877611-06-21Z"'), ('date', 'IsoDate', '"-5877611-06-22Z"'),
	('timestamp', 'IsoTimestamp', '"+292278994-08-16T23:00:00Z"'), ('timestamp', 'IsoTimestamp', '"-292275055-05-16T23:00:00Z"'),
	-- a day off is no infinity
	('date', 'Date', '2146033978'), ('date', 'IsoDate', '"+5877611-06-20Z"')
) AS given (type, name, value) \g (format=unaligned)
