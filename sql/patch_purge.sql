-- The tombstone under a partial row guards its unwritten columns, and no purge takes it.
CALL new_patch_sink('purged_patch');
SELECT * FROM lww.apply_batch('purged_patch', records(
	'{"id":1,"ver":5,"deleted":true}', '{"id":1,"ver":6,"a":"new"}', '{"id":2,"ver":5,"deleted":true}'));
SELECT key FROM lww.purge_tombstones('purged_patch', '0');
SELECT key FROM lww.tombstones('purged_patch');

-- Where one was purged, an old patch might fill a column that the delete had cleared.  It is too late.
SELECT lww.apply('purged_patch', '{"id":2,"ver":6,"a":"new"}');
SELECT lww.apply('purged_patch', '{"id":2,"ver":4,"a":"deleted"}'), lww.apply('purged_patch', '{"id":2,"ver":4,"b":"deleted"}');
SELECT kind FROM lww.parked WHERE sink = 'purged_patch';
SELECT * FROM purged_patch ORDER BY id;
