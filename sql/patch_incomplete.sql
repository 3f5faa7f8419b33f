-- A row waits aside until each NOT NULL column has a value or a default.
CALL new_patch_sink('incomplete', $$a text NOT NULL, b text NOT NULL DEFAULT 'default', c text$$);
SELECT lww.apply('incomplete', '{"id":1,"ver":5,"c":"from 5"}');
TABLE incomplete;
SELECT lww.apply('incomplete', '{"id":1,"ver":1,"a":"from 1"}');
TABLE incomplete;

-- It goes back there if a late delete takes such a value, and loses nothing else.
SELECT lww.apply('incomplete', '{"id":1,"ver":2,"deleted":true}');
TABLE incomplete;
SELECT lww.apply('incomplete', '{"id":1,"ver":3,"a":"from 3"}');
TABLE incomplete;

-- A null for such a column is bad at once, even in a record that is too old to count.
SELECT try('incomplete', '{"id":2,"ver":1,"b":null}'), try('incomplete', '{"id":1,"ver":1,"a":null}');

-- If the table stops asking for the value, the row comes in by itself.
SELECT lww.apply('incomplete', '{"id":3,"ver":1,"c":"waited"}');
ALTER TABLE incomplete ALTER a DROP NOT NULL;
SELECT * FROM incomplete WHERE id = 3;
SELECT lww.apply('incomplete', '{"id":3,"ver":1,"c":"waited"}');

-- So it does once all that it lacks has a default, is dropped, or has a domain that takes a null.
CREATE DOMAIN exacted AS text NOT NULL;
CALL new_patch_sink('exacting_patch', 'a text NOT NULL, b text NOT NULL, c exacted');
SELECT * FROM lww.apply_batch('exacting_patch', records(
	'{"id":1,"ver":1,"b":"b","c":"c"}', '{"id":2,"ver":1,"c":"c"}', '{"id":3,"ver":1}'));
ALTER TABLE exacting_patch ALTER a SET DEFAULT 'default';
TABLE exacting_patch;
ALTER TABLE exacting_patch DROP b;
SELECT * FROM exacting_patch ORDER BY id;

-- A row that the table would refuse stands in the statement's way, as one of its own would.
ALTER TABLE exacting_patch ADD CHECK (id < 3);
ALTER DOMAIN exacted DROP NOT NULL;
ALTER TABLE exacting_patch DROP CONSTRAINT exacting_patch_id_check;
ALTER DOMAIN exacted DROP NOT NULL;
SELECT * FROM exacting_patch ORDER BY id;
