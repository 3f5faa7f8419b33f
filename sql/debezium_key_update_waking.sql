-- A create that waits for its old key's row is woken by a change of that key, and of no other.
CALL new_debezium_sink('woken', 'big text');
SELECT lww.apply('woken', change('c', id, jsonb_build_object('id', id, 'big', 'born as ' || id))) FROM generate_series(1, 2) id;
SELECT arrive('woken', 10, 1, 11);

-- Key 2 changes to 12 meanwhile, and the record is not tried again.
SELECT leave('woken', 20, 2, 12), arrive('woken', 20, 2, 12);
SELECT kind, attempts FROM lww.parked WHERE sink = 'woken';

SELECT leave('woken', 10, 1, 11);
SELECT id, big FROM woken ORDER BY id;
SELECT count(*) AS parked FROM lww.parked WHERE sink = 'woken';
