-- A key is deleted and later used again.
CALL new_sink('again');
SELECT lww.apply('again', '{"id":1,"ver":1,"v":"first life"}');
SELECT lww.apply('again', '{"id":1,"ver":2,"deleted":true}');
SELECT lww.apply('again', '{"id":1,"ver":3,"v":"second life"}');

-- The row's version now stands guard, so the tombstone has gone.
SELECT count(*) AS tombstones FROM lww.tombstones('again');
SELECT lww.apply('again', '{"id":1,"ver":2,"deleted":true}'), lww.apply('again', '{"id":1,"ver":1}');
TABLE again;

-- In one batch: key 2 is deleted and then inserted, key 3 inserted and then deleted.
SELECT * FROM lww.apply_batch('again', records(
	'{"id":2,"ver":1,"deleted":true}', '{"id":3,"ver":1,"v":"brief"}',
	'{"id":2,"ver":2,"v":"back"}', '{"id":3,"ver":2,"deleted":true}'));
SELECT * FROM again ORDER BY id;
