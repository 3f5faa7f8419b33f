CALL new_sink('moving');
SELECT lww.alter_sink('moving', global_versions => true);
SELECT lww.apply('moving', '{"id":1,"ver":5,"deleted":true}');
SELECT key FROM lww.purge_tombstones('moving', '0');
SELECT lww.apply('moving', '{"id":2,"ver":9,"deleted":true}'), lww.forget('moving', '3', block => true),
	   lww.set_floor('moving', '2');

-- A sink that moves to a rebuilt table takes its tombstones, erasures, floor and horizon along.
CREATE TABLE moved (v text, ver bigint, id int PRIMARY KEY);
SELECT lww.alter_sink('moving', target => 'moved');
SELECT tombstone_table, floor, horizon, to_regclass('lww.moving_tombstones') AS old FROM lww.sinks WHERE name = 'moving';
SELECT id, ver, lww.apply('moving', jsonb_build_object('id', id, 'ver', ver))
FROM (VALUES (1, 2), (1, 5), (2, 9), (3, 99), (2, 10)) t(id, ver);

-- It does not move to a table that they do not fit, even if only the floor and horizon are left.
CREATE TABLE misfit (id text PRIMARY KEY, ver date);
SELECT lww.alter_sink('moving', target => 'misfit');
SELECT lww.forget('moving', '3');
SELECT lww.alter_sink('moving', target => 'misfit');

-- Nor to one that has a history of its own, as the old table still does.
SELECT lww.apply('moving', '{"id":4,"ver":20,"deleted":true}');
SELECT lww.alter_sink('moving', target => 'moving');
SELECT lww.forget_table('moving');

-- A table that keeps another sink keeps its tombstones too.
SELECT lww.create_sink('staying', 'moved', version_columns => '{ver}');
SELECT lww.alter_sink('moving', target => 'moving');
SELECT sink, lww.apply(sink, '{"id":4,"ver":19}') FROM unnest('{moving,staying}'::text[]) sink;

-- A table that has a sink could not be told of the deletes, so only a sink that has read none can join it.
SELECT lww.alter_sink('moving', target => 'moved');
CALL new_sink('joining');
SELECT lww.alter_sink('joining', target => 'moved');
SELECT lww.apply('joining', '{"id":4,"ver":19}');
