-- A column that no record has written keeps what the user puts there.
CALL new_patch_sink('annotated_patch', $$a text, note text DEFAULT 'none', serial_number serial$$);
SELECT lww.apply('annotated_patch', '{"id":1,"ver":2,"a":"from 2"}');
UPDATE annotated_patch SET note = 'by hand';
SELECT lww.apply('annotated_patch', '{"id":1,"ver":5,"a":"from 5"}'), lww.apply('annotated_patch', '{"id":1,"ver":1,"deleted":true}');
TABLE annotated_patch;

-- Any record that has the column writes it.  A late delete takes that back, whatever kind of default there is.
SELECT lww.apply('annotated_patch', '{"id":1,"ver":3,"note":"from 3","serial_number":-3}');
TABLE annotated_patch;
SELECT lww.apply('annotated_patch', '{"id":1,"ver":4,"deleted":true}');
TABLE annotated_patch;
SELECT lww.apply('annotated_patch', '{"id":1,"ver":6,"a":"from 6"}');
TABLE annotated_patch;

-- The user's value goes with the row, also where one batch deletes the row and brings it back.
CALL new_patch_sink('returning_patch', 'a text NOT NULL, b text, note text');
SELECT lww.apply('returning_patch', '{"id":1,"ver":1,"a":"from 1"}'), lww.apply('returning_patch', '{"id":1,"ver":9,"b":"from 9"}');
UPDATE returning_patch SET note = 'by hand';
SELECT * FROM lww.apply_batch('returning_patch', records('{"id":1,"ver":2,"deleted":true}', '{"id":1,"ver":3,"a":"from 3"}'));
TABLE returning_patch;
