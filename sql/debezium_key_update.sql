-- A key update is a delete and a create.  The create lacks the large values, which only the old key's row has.
CALL new_debezium_sink('rekeyed', 'big text');
SELECT * FROM lww.apply_batch('rekeyed', ARRAY(
	SELECT (records(change('c', id, jsonb_build_object('id', id, 'big', 'born as ' || id))))[1] FROM generate_series(1, 5) id));

-- The delete first.
SELECT leave('rekeyed', 10, 1, 11), arrive('rekeyed', 10, 1, 11);

-- The create first: it waits, since the old row may have updates to come.
SELECT arrive('rekeyed', 21, 2, 12);
SELECT lww.apply('rekeyed', change('u', 20, '{"id":2,"big":"born as 2, updated"}')), leave('rekeyed', 21, 2, 12);

-- A chain, from 3 to 13 to 23, read from its end.
SELECT arrive('rekeyed', 31, 13, 23), arrive('rekeyed', 30, 3, 13), leave('rekeyed', 31, 13, 23), leave('rekeyed', 30, 3, 13);

-- 4 and 5 swap by way of 9, and are read a key at a time: 9, 5, 4.
SELECT arrive('rekeyed', 40, 4, 9), leave('rekeyed', 42, 9, 5);
SELECT leave('rekeyed', 41, 5, 4), arrive('rekeyed', 42, 9, 5);
SELECT leave('rekeyed', 40, 4, 9), arrive('rekeyed', 41, 5, 4);

-- Both halves may come again.
SELECT leave('rekeyed', 10, 1, 11), arrive('rekeyed', 10, 1, 11), arrive('rekeyed', 30, 3, 13);
SELECT id, big FROM rekeyed ORDER BY id;
SELECT count(*) AS parked FROM lww.parked WHERE sink = 'rekeyed';

-- Key 7 is used by two rows in turn.  The second must not leave with the values of the first.
SELECT lww.apply('rekeyed', change('c', 43, '{"id":7,"big":"first at 7"}'));
SELECT lww.apply('rekeyed', change('d', 44, '{"id":7}')), arrive('rekeyed', 45, 12, 7), leave('rekeyed', 46, 7, 17);
SELECT lww.apply('rekeyed', change('c', 43, '{"id":7,"big":"first at 7"}')) AS repeated, arrive('rekeyed', 46, 7, 17);
SELECT leave('rekeyed', 45, 12, 7);
SELECT id, big FROM rekeyed WHERE id IN (7, 12, 17);

-- A column may be renamed between the halves.
SELECT leave('rekeyed', 50, 11, 31);
ALTER TABLE rekeyed RENAME big TO large;
ALTER TABLE rekeyed RENAME id TO number;
SELECT arrive('rekeyed', 50, 11, 31);
SELECT large FROM rekeyed WHERE number = 31;
