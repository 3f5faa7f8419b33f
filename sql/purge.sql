CALL new_sink('purged');
SELECT * FROM lww.apply_batch('purged', records(
	'{"id":1,"ver":7,"deleted":true}', '{"id":2,"ver":20,"deleted":true}', '{"id":3,"ver":2,"v":"alive"}',
	'{"id":4,"ver":5,"deleted":true}'));
UPDATE lww.purged_tombstones SET deleted_at = deleted_at - interval '2 days' WHERE key_1 <> 2;

-- Only tombstones of that age go.  The highest version among them is the horizon.
SELECT lww.alter_sink('purged', global_versions => true);
SELECT key, version FROM lww.purge_tombstones('purged', '-1 day');
SELECT key, version FROM lww.purge_tombstones('purged', '1 day') ORDER BY key;
SELECT key, version FROM lww.tombstones('purged');
SELECT horizon FROM lww.sinks WHERE name = 'purged';

-- An upsert at or below it is parked, for any key without a row: purged, never seen or tombstoned.
SELECT id, lww.apply('purged', jsonb_build_object('id', id, 'ver', 7)) FROM unnest('{1,9,2}'::int[]) id;
SELECT kind, convert_from(value, 'UTF8') AS value FROM lww.parked WHERE sink = 'purged' ORDER BY id;

-- Above the horizon, on a live row, and for deletes, all is as before.
SELECT lww.apply('purged', '{"id":1,"ver":8,"v":"back"}');
SELECT lww.apply('purged', '{"id":3,"ver":3,"v":"changed"}');
SELECT lww.apply('purged', '{"id":4,"ver":1,"deleted":true}');

-- That late delete is below the one that was purged, so it does not vouch for what lies between.
SELECT lww.apply('purged', '{"id":4,"ver":3}');
SELECT * FROM purged ORDER BY id;

-- A purge of lower versions, or of nothing, does not lower the horizon.
UPDATE lww.purged_tombstones SET deleted_at = deleted_at - interval '2 days' WHERE key_1 = 4;
SELECT key, version FROM lww.purge_tombstones('purged', '1 day');
SELECT count(*) FROM lww.purge_tombstones('purged', '1 day');
SELECT horizon FROM lww.sinks WHERE name = 'purged';

-- A purge that is rolled back leaves both as they were.
BEGIN;
SELECT key, version FROM lww.purge_tombstones('purged', '0');
ROLLBACK;
SELECT horizon, (SELECT count(*) FROM lww.tombstones('purged')) FROM lww.sinks WHERE name = 'purged';

-- A late record is not a bad one: it stops no sink.
SELECT lww.alter_sink('purged', on_error => 'stop', max_parked => 0);
SELECT * FROM lww.apply_batch('purged', records('{"id":10,"ver":1}', '{"id":11,"ver":30}'));
SELECT * FROM lww.purge_tombstones('purged', NULL);
SELECT lww.drop_sink('purged', force => true);
