-- The old key's row was never read, so the values of a key update cannot be had.
CALL new_debezium_sink('orphaned', 'big text');
SELECT leave('orphaned', 10, 1, 2), arrive('orphaned', 10, 1, 2);
TABLE orphaned;
SELECT kind, reason FROM lww.parked WHERE sink = 'orphaned' \g (format=unaligned)
SELECT * FROM lww.retry('orphaned');

-- A snapshot of the row brings them, and the record that waited is then just old.
SELECT lww.apply('orphaned', change('r', 20, '{"id":2,"big":"from a snapshot"}'));
SELECT * FROM lww.retry('orphaned');
TABLE orphaned;
