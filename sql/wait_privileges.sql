-- Whoever may read a sink's table may wait for the sink, but is not told what a record holds.
CALL new_sink('awaited');
CREATE ROLE regress_lww_reader;
SET ROLE regress_lww_reader;
CALL lww.wait_for('awaited');

RESET ROLE;
GRANT SELECT ON awaited TO regress_lww_reader;
SET ROLE regress_lww_reader;
CALL lww.wait_for('awaited');
SELECT lww.drop_sink('awaited');

RESET ROLE;
UPDATE lww.sink_run SET failure = 'a secret' FROM lww.sink WHERE id = sink_id AND name = 'awaited';
CALL lww.wait_for('awaited');
SET ROLE regress_lww_reader;
CALL lww.wait_for('awaited');

RESET ROLE;
DROP TABLE awaited;
SET ROLE regress_lww_reader;
CALL lww.wait_for('awaited');
RESET ROLE;
DROP ROLE regress_lww_reader;

-- A sink whose share of the catalog is missing, as after a faulty restore, is an error and no endless search.
BEGIN;
DELETE FROM lww.target WHERE id = (SELECT target_id FROM lww.sink WHERE name = 'awaited');
SELECT lww.resume('awaited');
ROLLBACK;
SELECT lww.drop_sink('awaited');
