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

-- If the table stops asking for the value, a replay brings the row in.
SELECT lww.apply('incomplete', '{"id":3,"ver":1,"c":"waited"}');
ALTER TABLE incomplete ALTER a DROP NOT NULL;
SELECT lww.apply('incomplete', '{"id":3,"ver":1,"c":"waited"}');
SELECT * FROM incomplete WHERE id = 3;
