-- forget removes the versions of a row's columns with it, and a row that waits aside.
CALL new_patch_sink('forgotten_patch', 'a text NOT NULL, b text');
SELECT * FROM lww.apply_batch('forgotten_patch', records(
	'{"id":1,"ver":8,"a":"old"}', '{"id":1,"ver":9,"b":"old"}', '{"id":2,"ver":9,"b":"old"}', '{"id":3,"ver":9,"b":"old"}'));
SELECT lww.forget('forgotten_patch', '1'), lww.forget('forgotten_patch', '2'), lww.forget('forgotten_patch', '3', block => true);
SELECT id, lww.apply('forgotten_patch', format('{"id":%s,"ver":1,"a":"new"}', id)) FROM generate_series(1, 3) id;
SELECT * FROM forgotten_patch ORDER BY id;
