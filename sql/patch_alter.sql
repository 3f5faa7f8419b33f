-- The versions of a row's columns, and the values of one that waits aside, follow a rename.
CALL new_patch_sink('altered_patch', 'a text NOT NULL, b text, c text');
SELECT * FROM lww.apply_batch('altered_patch', records(
	'{"id":1,"ver":2,"b":"from 2"}', '{"id":1,"ver":9,"a":"from 9"}', '{"id":2,"ver":9,"b":"aside","c":"dropped"}'));
ALTER TABLE altered_patch RENAME b TO renamed;
ALTER TABLE altered_patch RENAME id TO number;
SELECT lww.apply('altered_patch', '{"id":1,"ver":1,"b":"from 1"}'), lww.apply('altered_patch', '{"id":1,"ver":3,"b":"from 3"}');

-- Those of a dropped column do not come back in a new one of its name.
ALTER TABLE altered_patch DROP c;
ALTER TABLE altered_patch ADD c int;
SELECT lww.apply('altered_patch', '{"id":2,"ver":1,"a":"from 1"}');
SELECT * FROM altered_patch ORDER BY number;
