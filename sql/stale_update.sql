-- Updates arrive in the order 1, 3, 2.
CALL new_sink('updates');
SELECT ver, lww.apply('updates', jsonb_build_object('id', 1, 'ver', ver, 'v', 'state ' || ver))
FROM unnest('{1,3,2}'::int[]) ver;
TABLE updates;

-- An upsert is full state: what it leaves out takes the default, and a null is NULL.
ALTER TABLE updates ALTER v SET DEFAULT 'by default';
SELECT lww.apply('updates', '{"id":1,"ver":4}'), lww.apply('updates', '{"id":2,"ver":1,"v":null}');
SELECT * FROM updates ORDER BY id;

-- A default that is not immutable is filled once, and then kept.
ALTER TABLE updates ADD arrival serial;
SELECT lww.apply('updates', '{"id":3,"ver":1}');
SELECT lww.apply('updates', '{"id":3,"ver":2}'), lww.apply('updates', '{"id":3,"ver":2}');
SELECT * FROM updates WHERE id = 3;
