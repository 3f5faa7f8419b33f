-- A delete arrives after the record that replaced it.
CALL new_sink('deletes');
SELECT lww.apply('deletes', '{"id":2,"ver":3,"v":"live"}');
SELECT lww.apply('deletes', '{"id":2,"ver":2,"deleted":true}');
TABLE deletes;

-- A tombstone is raised by a newer delete, and never lowered by an older one.
SELECT ver, lww.apply('deletes', jsonb_build_object('id', 1, 'ver', ver, 'deleted', true))
FROM unnest('{5,9,7}'::int[]) ver;
SELECT key, version FROM lww.tombstones('deletes');
SELECT lww.apply('deletes', '{"id":1,"ver":8,"v":"between"}');
