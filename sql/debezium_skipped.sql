-- What is about no row is skipped, and leaves nothing behind.
CALL new_debezium_sink('skipping');
SELECT lww.apply('skipping', change('c', 1, '{"id":1,"v":"stays"}'));
SELECT what, lww.apply('skipping', value, '{"id":1}') FROM (VALUES
	('the null after a delete', NULL),
	('the same with a schema', '{"schema":null,"payload":null}'),
	('a heartbeat', '{"ts_ms":1700000000000}'),
	('a transaction''s start', '{"status":"BEGIN","id":"571:53195829","event_count":null,"data_collections":null,"ts_ms":1}'),
	('its end', '{"status":"END","id":"571:53195832","event_count":2,"data_collections":[],"ts_ms":1}'),
	('a logical message', '{"op":"m","source":{"connector":"postgresql"},"message":{"prefix":"p","content":"eA=="}}'),
	('a change of schema', '{"source":{"connector":"mysql"},"ddl":"DROP TABLE t","tableChanges":[]}')) AS given (what, value);
TABLE skipping;
SELECT count(*) AS tombstones FROM lww.tombstones('skipping');

-- A flattened row that only looks like one of those is a row.
SELECT lww.apply('skipping', '{"id":2,"status":"END","event_count":1,"__deleted":"false","__op":"c","__source_sequence":"[\"2\",\"2\"]"}');
