\pset format unaligned
\pset tuples_only on
CALL new_ledger('gappy', 'balance int CHECK (balance >= 0), log text[]');

-- A bad record is a gap until it is retried; also one that proves bad only in its turn.
SELECT * FROM lww.apply_batch('gappy', records(delta(1, 3, -50), delta(1, 4), '{"id":1,"seq":2,"balance":"x"}', delta(1, 1)));
SELECT key, missing, buffered FROM lww.gaps WHERE sink = 'gappy';
CREATE FUNCTION mend_delta(r lww.record) RETURNS lww.record LANGUAGE sql
RETURN (delta(1, 2)::bytea, NULL, NULL, NULL, NULL, NULL, NULL)::lww.record;
SELECT * FROM lww.retry('gappy', rewrite => 'mend_delta');
SELECT convert_from(value, 'UTF8'), sqlstate FROM lww.parked WHERE sink = 'gappy';
SELECT missing, (SELECT gappy FROM gappy) FROM lww.gaps WHERE sink = 'gappy';

-- Or until it is discarded, which is a skip.
SELECT lww.discard('gappy', ARRAY(SELECT id FROM lww.parked WHERE sink = 'gappy'));
TABLE gappy;
SELECT key, skipped FROM lww.skips WHERE sink = 'gappy';

-- What turns up after its skip is too late; what was applied is just a duplicate.
SELECT lww.apply('gappy', delta(1, 3)), lww.apply('gappy', delta(1, 2)), lww.apply('gappy', delta(1, 5));
SELECT kind, reason FROM lww.parked WHERE sink = 'gappy';

-- A gap can be skipped by hand, one at a time.
SELECT * FROM lww.apply_batch('gappy', records(delta(2, 3), delta(2, 4), delta(2, 9), '{"id":2,"seq":5,"bal'));
SELECT * FROM lww.skip_gap('gappy', '{"id": 2}');
SET client_min_messages = warning;
SELECT lww.discard('gappy', ARRAY(SELECT id FROM lww.parked WHERE sink = 'gappy' AND kind = 'bad'));
RESET client_min_messages;
SELECT g.missing, s.skipped, (SELECT log FROM gappy WHERE id = 2) FROM lww.gaps g JOIN lww.skips s USING (sink, key) WHERE sink = 'gappy';
SELECT * FROM lww.skip_gap('gappy', '1');

-- The buffer has a bound, but what fills a gap still gets in.
SELECT lww.alter_sink('gappy', max_buffered => 1);
SELECT try('gappy', delta(3, 2));
SELECT try('gappy', delta(2, 5));

-- Forgetting a key takes its queue along.
SELECT lww.forget('gappy', '2'), lww.apply('gappy', delta(2, 1));
SELECT count(*) FROM lww.gaps WHERE sink = 'gappy';

-- A discarded number is still taken for as long as the sequence has not gone past it.
SELECT * FROM lww.apply_batch('gappy', records('{"id":2,"seq":2,"balance":"x"}'));
SELECT lww.discard('gappy', ARRAY(SELECT id FROM lww.parked WHERE sink = 'gappy' AND kind = 'bad'));
SELECT lww.apply('gappy', delta(2, 2));
SELECT log, (SELECT count(*) FROM lww.skips WHERE sink = 'gappy' AND key = '{"id": 2}') FROM gappy WHERE id = 2;

-- What has no meaning for deltas is refused.
\set VERBOSITY terse
SELECT lww.set_floor('gappy', '5');
CALL lww.backfill('gappy', 'SELECT 1 AS id, 1 AS seq');
SELECT lww.alter_sink('gappy', mode => 'upsert');
SELECT lww.alter_sink('gappy', first_sequence => 0);
SELECT lww.create_sink('gappy_too', 'gappy', version_columns => '{seq}', mode => 'sequence');
CREATE TABLE timed_deltas (id int PRIMARY KEY, at timestamptz);
SELECT lww.create_sink('timed_deltas', 'timed_deltas', version_columns => '{at}', mode => 'sequence');
SELECT lww.create_sink('timed_deltas', 'timed_deltas', version_columns => '{at}', on_gap => 'skip');
