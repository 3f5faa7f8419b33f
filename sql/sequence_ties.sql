\pset format unaligned
\pset tuples_only on
-- A second delta with one number and other content is parked, whether the first is applied, in its batch or buffered.
CALL new_ledger('renumbered');
SELECT lww.apply('renumbered', delta(1, 1, 5)), lww.apply('renumbered', delta(1, 1, 5)), lww.apply('renumbered', delta(1, 1, -5));
SELECT * FROM lww.apply_batch('renumbered', records(delta(1, 2, 10), delta(1, 2, 11), delta(1, 2, 10)));
SELECT lww.apply('renumbered', delta(1, 4, 100), topic => 't', partition => 0, kafka_offset => 7),
	lww.apply('renumbered', delta(1, 4, 100)), lww.apply('renumbered', delta(1, 4, 101));
SELECT row_key, sequence, topic, partition, kafka_offset, convert_from(value, 'UTF8') FROM lww.buffered WHERE sink = 'renumbered';

-- So is a delete with an upsert's number, here of a key that has a gap.
SELECT lww.apply('renumbered', '{"id":1,"seq":2,"deleted":true}'), lww.apply('renumbered', delta(1, 2, 10));
SELECT count(*), kind, reason FROM lww.parked WHERE sink = 'renumbered' GROUP BY kind, reason ORDER BY 1;

-- A retry leaves them parked, and to discard them skips no number.
SELECT * FROM lww.retry('renumbered');
SELECT lww.discard('renumbered', ARRAY(SELECT id FROM lww.parked WHERE sink = 'renumbered'));
SELECT lww.apply('renumbered', delta(1, 3, 0)), (SELECT count(*) FROM lww.skips WHERE sink = 'renumbered');
TABLE renumbered;

-- That holds too once the delta that had the number has proved bad: the number is then still awaited.
ALTER TABLE renumbered ADD CHECK (balance >= 0);
SELECT lww.apply('renumbered', delta(2, 2, -9)), lww.apply('renumbered', delta(2, 2, 1)), lww.apply('renumbered', delta(2, 3)), lww.apply('renumbered', delta(2, 1));
SELECT lww.discard('renumbered', ARRAY(SELECT id FROM lww.parked WHERE sink = 'renumbered' AND kind = 'tie'));
SELECT missing FROM lww.gaps WHERE sink = 'renumbered';

-- The first may have been applied long ago.  Each delta costs 8 bytes, in chunks of 32.
CREATE VIEW renumbered_chunks AS SELECT c.* FROM lww.digest_chunk c JOIN lww.sink USING (target_id) WHERE name = 'renumbered';
CREATE FUNCTION hundred_deltas(odd_one int) RETURNS lww.record[] LANGUAGE sql
RETURN records(VARIADIC ARRAY(SELECT delta(3, n, n + (n = odd_one)::int) FROM generate_series(1, 100) n));
SELECT * FROM lww.apply_batch('renumbered', hundred_deltas(0));
SELECT * FROM lww.apply_batch('renumbered', hundred_deltas(0));
SELECT * FROM lww.apply_batch('renumbered', hundred_deltas(32));
SELECT count(*), sum(length(digests)) FROM renumbered_chunks;

-- Digests go with their key, and a key that counts from the start again gets new ones.
SELECT lww.forget('renumbered', '3');
SELECT count(*) FROM renumbered_chunks;
DELETE FROM renumbered WHERE id = 1;
SELECT lww.apply('renumbered', delta(1, 1, 6)), lww.apply('renumbered', delta(1, 1, 6)), lww.apply('renumbered', delta(1, 1, 5));

-- They can be purged.  A number that has none is a duplicate whatever it holds.
SELECT lww.purge_digests('renumbered', '1 day'), lww.purge_digests('renumbered', '0');
SELECT lww.apply('renumbered', delta(1, 1, 7));

-- Content is what the columns get.  Spelling, unread fields, the place and the broker's time are not part of it.
CREATE TYPE spelt_mood AS ENUM ('calm', 'cross');
CREATE TABLE spelt (id numeric PRIMARY KEY, seq int, total numeric, at timestamptz, doc json, note text, moods spelt_mood[],
	place bigint, sent timestamptz, seen timestamptz DEFAULT clock_timestamp());
SELECT lww.create_sink('spelt', 'spelt', version_columns => '{seq}', mode => 'sequence',
	columns => '{"total": {"combine": "sum"}, "place": "offset", "sent": "timestamp"}');
SELECT lww.apply('spelt', value, topic => 't', partition => 0, kafka_offset => n, record_time => clock_timestamp())
FROM unnest(ARRAY[
	'{"id":1,"seq":1,"total":1.5,"at":"2024-01-01T00:00:00Z","doc":{"a":1,"b":[2]},"note":{"c":1,"d":2},"moods":["calm"]}',
	'{"moods": ["calm"], "note": {"d":2, "c":1}, "doc": {"b": [2.0], "a": 1}, "at": "2024-01-01T01:00:00+01:00", "total": "1.50", "seq": 1, "id": 1.0, "try": 2}',
	'{"id":1,"seq":1,"total":-1.5,"at":"2024-01-01T00:00:00Z","doc":{"a":1,"b":[2]},"note":{"c":1,"d":2},"moods":["calm"]}',
	'{"id":1,"seq":1,"total":1.5,"at":"2024-01-01T00:00:00Z","doc":{"a":1,"b":[-2]},"note":{"c":1,"d":2},"moods":["calm"]}',
	'{"id":1,"seq":1,"total":1.5,"at":"2024-01-01T00:00:00Z","doc":{"a":1,"b":[2]},"note":{"c":1,"d":2},"moods":["cross"]}',
	'{"id":-1,"seq":1}', '{"id":-1,"seq":1,"total":null}', '{"id":-1,"seq":1,"note":null}']) WITH ORDINALITY r (value, n);

-- A replay after a column was added or renamed is a repeat, and a tie is still seen.
CALL new_ledger('reshaped');
SELECT lww.apply('reshaped', '{"id":1,"seq":1,"balance":5,"tier":"gold"}');
ALTER TABLE reshaped ADD tier text DEFAULT 'basic';
ALTER TABLE reshaped RENAME balance TO total;
SELECT lww.apply('reshaped', '{"id":1,"seq":1,"balance":5,"tier":"gold"}'), lww.apply('reshaped', '{"id":1,"seq":1,"balance":6,"tier":"gold"}');

-- Once a column is read in another way, only the deltas that come after that can be compared.
SELECT lww.alter_sink('reshaped', columns => '{"total": {"path": "value.balance", "expr": "$1::int * 100", "combine": "sum"}, "log": {"combine": "append"}}');
SELECT lww.apply('reshaped', '{"id":1,"seq":1,"balance":5,"tier":"gold"}');
SELECT lww.apply('reshaped', '{"id":1,"seq":2,"tier":"gold"}'), lww.apply('reshaped', '{"id":1,"seq":2,"tier":"tin"}');

-- lww.buffered shows a sink's records only to its owner.
CREATE ROLE regress_buffer_watcher IN ROLE pg_monitor;
SELECT count(*) FROM lww.buffered WHERE sink = 'renumbered';
SET ROLE regress_buffer_watcher;
SELECT count(*) FROM lww.buffered;
RESET ROLE;
DROP ROLE regress_buffer_watcher;
DROP VIEW renumbered_chunks;

-- The digests stay for the table's next sink, follow a sink to another table, and go with all else.
CALL new_ledger('handed_on');
SELECT lww.apply('handed_on', delta(1, 1));
SELECT lww.drop_sink('handed_on');
SELECT lww.create_sink('handed_on', 'handed_on', version_columns => '{seq}', deleted_when => 'value.deleted', mode => 'sequence',
	columns => '{"balance": {"combine": "sum"}, "log": {"combine": "append"}}');
SELECT lww.apply('handed_on', delta(1, 1)), lww.apply('handed_on', delta(1, 1, 2));
CREATE TABLE handed_over (LIKE handed_on INCLUDING ALL);
INSERT INTO handed_over TABLE handed_on;
SELECT lww.alter_sink('handed_on', target => 'handed_over');
SELECT lww.apply('handed_on', delta(1, 1)), lww.apply('handed_on', delta(1, 1, 3));
DROP TABLE handed_on;
SELECT count(*) FROM (SELECT target_id FROM lww.digest_chunk UNION SELECT target_id FROM lww.content) kept
WHERE target_id NOT IN (SELECT id FROM lww.target);

-- Once a column is read in another way, only the same bytes prove a repeat.
CREATE TABLE rescaled_total (id int PRIMARY KEY, seq int, n int);
SELECT lww.create_sink('rescaled_total', 'rescaled_total', version_columns => '{seq}', mode => 'sequence', columns => '{"n": {"combine": "sum"}}');
SELECT lww.apply('rescaled_total', '{"id":1,"seq":1,"n":5}');
ALTER TABLE rescaled_total ALTER n TYPE bigint;
SELECT lww.apply('rescaled_total', '{"id":1,"seq":1,"n":5}'), lww.apply('rescaled_total', '{"id":1,"seq":1,"n":6}');
