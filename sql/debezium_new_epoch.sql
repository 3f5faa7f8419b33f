-- After a failover the source's positions start again, so new changes lose to old rows.
CALL new_debezium_sink('failover');
CREATE FUNCTION three_changes(lsn int, ts_ms bigint, v text) RETURNS lww.record[] LANGUAGE sql
RETURN ARRAY(SELECT (records(change('u', lsn + id, jsonb_build_object('id', id, 'v', v), ts_ms + id)))[1] FROM generate_series(1, 3) id);
CREATE VIEW failover_hint AS SELECT last_error FROM lww.status WHERE sink = 'failover';
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SELECT * FROM lww.apply_batch('failover', three_changes(800, 1000, 'first') || three_changes(900, 2000, 'second'));

-- A replay loses too, but its records are old, and so it is no cause for a hint.
SELECT * FROM lww.apply_batch('failover', three_changes(800, 1000, 'first') || three_changes(900, 2000, 'second'));
TABLE failover_hint;

-- These are new.
SELECT * FROM lww.apply_batch('failover', three_changes(100, 3000, 'after the failover'));
TABLE failover_hint \g (format=unaligned)

-- From that time on records are of the next epoch, and those from before stay in theirs.  Saying it twice is harmless.
SELECT lww.new_epoch('failover', '1970-01-01 00:00:02.004+00'), lww.new_epoch('failover', '1970-01-01 00:00:02.004+00');
SELECT * FROM lww.apply_batch('failover', three_changes(100, 3000, 'after the failover') || three_changes(900, 2000, 'second'));
SELECT * FROM failover ORDER BY id;
TABLE failover_hint;

-- Now a record needs its time.
SELECT try('failover', change('u', 200, '{"id":1}'));

-- An epoch needs a real time, and a version that has epochs.
SELECT lww.new_epoch('failover', 'infinity');
CALL new_sink('epochless');
SELECT lww.new_epoch('epochless', now());
