-- A floor keeps old patches out, and with delete_rows it also takes the columns at or below it.
CALL new_patch_sink('floored_patch', 'a text NOT NULL, b text');
SELECT * FROM lww.apply_batch('floored_patch', records(
	'{"id":1,"ver":1,"b":"below"}', '{"id":1,"ver":9,"a":"above"}',
	'{"id":2,"ver":1,"a":"below"}', '{"id":2,"ver":9,"b":"above"}',
	'{"id":3,"ver":1,"a":"below"}', '{"id":3,"ver":2,"b":"below"}',
	'{"id":4,"ver":1,"b":"below"}',
	'{"id":5,"ver":1,"a":"below","b":"below"}'));

-- It counts the rows that leave the table: 2, 3 and 5.
SELECT lww.set_floor('floored_patch', '5', delete_rows => true);
SELECT lww.apply('floored_patch', '{"id":1,"ver":5,"b":"at"}');
TABLE floored_patch;

-- What was above it has waited aside.
SELECT id, lww.apply('floored_patch', format('{"id":%s,"ver":6,"a":"new"}', id)) FROM generate_series(2, 4) id;
SELECT * FROM floored_patch ORDER BY id;
