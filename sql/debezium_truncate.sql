-- A truncate is in one partition, so it may be read after rows that followed it, and before rows that it removed.
CALL new_debezium_sink('emptied', 'v text, big text');
INSERT INTO emptied VALUES (1, 'from before the sink');
SELECT * FROM lww.apply_batch('emptied', records(
	change('c', 10, '{"id":2,"v":"before"}'),
	change('c', 30, '{"id":3,"v":"after"}'),
	change('d', 11, '{"id":4}'),
	change('d', 31, '{"id":5}'),
	change('c', 12, '{"id":6,"v":"before","big":"before"}'),
	change('u', 32, '{"id":6,"v":"after","big":"__debezium_unavailable_value"}'),
	change('t', 20, NULL),
	change('c', 13, '{"id":7,"v":"before, and late"}')));

-- Only what is above it stays, column by column; and so it is with tombstones.
SELECT * FROM emptied ORDER BY id;
SELECT key FROM lww.tombstones('emptied');
SELECT floor FROM lww.sinks WHERE name = 'emptied';

-- Read again, or after a later one, it does nothing.
SELECT lww.apply('emptied', change('t', 20, NULL)), lww.apply('emptied', change('t', 15, NULL));
SELECT count(*) FROM emptied;
