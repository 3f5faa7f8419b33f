-- time.precision.mode = structured sends a time as its parts.
SELECT type, stored_as(type, jsonb_build_object('name', 'io.debezium.time.Structured' || name), value::json) FROM (VALUES
	('date', 'Date', '{"year":2024,"month":2,"day":29,"specialValue":null}'),
	('date', 'Date', '{"year":-43,"month":3,"day":15}'), ('date', 'Date', '{"year":12024,"month":1,"day":1}'),
	('date', 'Date', '{"year":24,"month":1,"day":2}'),
	('date', 'Date', '{"year":null,"month":null,"day":null,"specialValue":"POSITIVE_INFINITY"}'),
	('time', 'Time', '{"hour":12,"minute":34,"second":56,"nanos":789012000,"precision":6}'),
	('timetz', 'ZonedTime', '{"hour":24,"minute":0,"second":0,"nanos":0,"offsetSeconds":19800}'),
	('timetz', 'ZonedTime', '{"hour":1,"minute":0,"second":0,"nanos":0,"offsetSeconds":-12615}'),
	('timestamp', 'Timestamp', '{"year":2024,"month":2,"day":29,"hour":1,"minute":2,"second":3,"nanos":456000}'),
	('timestamp', 'Timestamp', '{"year":2024,"month":2,"day":29,"hour":23,"minute":59,"second":59,"nanos":999999999}'),
	('timestamp', 'Timestamp', '{"year":null,"specialValue":"NEGATIVE_INFINITY"}'),
	('timestamptz', 'ZonedTimestamp', '{"year":-43,"month":3,"day":15,"hour":12,"minute":0,"second":0,"nanos":0,"offsetSeconds":3600}'),
	('interval', 'Duration', '{"years":1,"months":2,"days":3,"hours":100000,"minutes":5,"seconds":6,"nanos":789000000}'),
	('interval', 'Duration', '{"years":-1,"months":0,"days":3,"hours":0,"minutes":0,"seconds":0,"nanos":-500000000}'),
	('time', 'Duration', '{"years":0,"months":0,"days":0,"hours":4,"minutes":5,"seconds":6,"nanos":0}'),
	('jsonb', 'Date', '{"year":2024,"month":2,"day":29}'),
	-- MySQL's zero date, and parts that are missing or unknown
	('date', 'Date', '{"year":0,"month":0,"day":0}'), ('date', 'Date', '{"year":2024,"month":2}'),
	('date', 'Date', '{"year":null,"specialValue":"SOON"}')
) AS given (type, name, value) \g (format=unaligned)

-- Without a schema, the "as" of the default mode serves.
SELECT stored_as('date[]', NULL, '[{"year":2024,"month":2,"day":29},null]', '{"as":"epoch_days"}');
