-- A record that comes again changes nothing, and writes nothing.
CALL new_sink('twice');
SELECT lww.apply('twice', '{"id":1,"ver":1,"v":"once"}');
SELECT ctid AS place FROM twice \gset
SELECT lww.apply('twice', '{"v": "once", "ver": 1, "id": 1}');
SELECT ctid = :'place' AS untouched FROM twice;
SELECT lww.apply('twice', '{"id":2,"ver":1,"deleted":true}') FROM generate_series(1, 2);

-- That holds for a value that was compressed or moved out of line when it was stored.
SELECT lww.apply('twice', jsonb_build_object('id', 3, 'ver', 1, 'v', v))
FROM (SELECT string_agg(md5(i::text) || repeat('x', 99), '') v FROM generate_series(1, 999) i) large,
	 generate_series(1, 2);

-- And within a batch.
SELECT * FROM lww.apply_batch('twice', array_fill((records('{"id":4,"ver":1}'))[1], '{25000}'));

-- Keys are the same if the unique index says so, however they are written.
CREATE TABLE spelled (id uuid, n numeric, ver int, PRIMARY KEY (id, n));
SELECT lww.create_sink('spelled', 'spelled', version_columns => '{ver}', deleted_when => 'value.deleted');
SELECT lww.apply('spelled', '{"id":"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11","n":1.0,"ver":1}');
SELECT lww.apply('spelled', '{"id":"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11","n":1.00,"ver":2,"deleted":true}');
SELECT lww.apply('spelled', '{"id":"a0eebc999c0b4ef8bb6d6bb9bd380a11","n":1,"ver":1}');
TABLE spelled;
