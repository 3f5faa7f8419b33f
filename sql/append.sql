\pset format unaligned
\pset tuples_only on
-- A log takes each record, in order.  A key that the table makes itself is no event id.
CREATE TABLE journal (line bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, what text NOT NULL);
SELECT lww.create_sink('journal', 'journal', mode => 'append');
SELECT * FROM lww.apply_batch('journal', records('{"what":"b"}', '{"what":"a"}', '{"what":"b"}', NULL, '{"what":null}', '{"what":"c"}'));
SELECT array_agg(what ORDER BY line) FROM journal;
SELECT key_columns, version_columns, tombstone_table FROM lww.sinks WHERE name = 'journal';

-- It follows its table as any sink does.
ALTER TABLE journal RENAME what TO text;
SELECT lww.apply('journal', '{"what":"d"}');

-- With an event id, an event that is sent again is dropped.
CREATE TABLE happenings (line serial, id uuid PRIMARY KEY, what text);
SELECT lww.create_sink('happenings', 'happenings', mode => 'append');
SELECT * FROM lww.apply_batch('happenings', records('{"id":"bbbbbbbb-0000-0000-0000-000000000000","what":"first"}',
	'{"id":"aaaaaaaa-0000-0000-0000-000000000000","what":"second"}', '{"id":"BBBBBBBB-0000-0000-0000-000000000000","what":"first"}'));
SELECT lww.apply('happenings', '{"id":"aaaaaaaa-0000-0000-0000-000000000000","what":"second"}');
SELECT array_agg(what ORDER BY line) FROM happenings;

-- Rows keep their order in the heap, and every index finds each of them.
CREATE TABLE indexed_log (id text PRIMARY KEY, n int UNIQUE, big text);
SELECT lww.create_sink('indexed_log', 'indexed_log', mode => 'append');
SELECT * FROM lww.apply_batch('indexed_log', records(VARIADIC ARRAY(
	SELECT json_build_object('id', md5(n::text), 'n', least(n, 2499), 'big', repeat('x', n % 3 * 3000))::text FROM generate_series(1, 2500) n)));
SELECT bool_and(n = place) FROM (SELECT n, row_number() OVER (ORDER BY ctid) AS place FROM indexed_log) numbered;
SET enable_seqscan = off;
SELECT count(*) FROM generate_series(1, 2500) g WHERE (SELECT n FROM indexed_log WHERE id = md5(g::text)) = g
	AND (SELECT length(big) FROM indexed_log WHERE n = g) = g % 3 * 3000;
RESET enable_seqscan;

-- Partitions need no key, and a trigger sees each row.
CREATE TABLE diary (day int, what text) PARTITION BY LIST (day);
CREATE TABLE diary_1 PARTITION OF diary FOR VALUES IN (1);
CREATE TABLE diary_other PARTITION OF diary FOR VALUES IN (2, NULL);
SELECT lww.create_sink('diary', 'diary', mode => 'append');
SELECT * FROM lww.apply_batch('diary', records('{"day":1}', '{"day":2}', '{}', '{"day":1}', '{"day":3}'));
CREATE FUNCTION drop_odd_days() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN CASE WHEN NEW.day = 2 THEN NEW END; END $$;
CREATE TRIGGER drop_odd BEFORE INSERT ON diary FOR EACH ROW EXECUTE FUNCTION drop_odd_days();
SELECT * FROM lww.apply_batch('diary', records('{"day":1}', '{"day":2}'));
SELECT tableoid::regclass, count(*) FROM diary GROUP BY 1 ORDER BY 1;

-- Equal records are separate entries, also while parked: this is the second for day 3.
DROP TRIGGER drop_odd ON diary;
SELECT lww.apply('diary', '{"day":3}');
CREATE TABLE diary_3 PARTITION OF diary FOR VALUES IN (3);
SELECT * FROM lww.retry('diary');

-- A record must have what it is to be merged by.
SELECT lww.alter_sink('journal', merge_by => 'value.at');
SELECT try('journal', '{"what":"e"}'), try('journal', '{"what":"e","at":"soon"}'), try('journal', '{"what":"e","at":"2024-01-01T00:00:00Z"}');
SELECT try('journal', '{"what":"e","at":"007"}'), try('journal', '{"what":"e","at":true}'), try('journal', '{"what":"e","at":1e99999}');

\set VERBOSITY terse
SELECT lww.alter_sink('journal', workers => 2);
SELECT lww.alter_sink('journal', deleted_when => 'value.deleted');
SELECT lww.alter_sink('journal', version_columns => '{line}');
SELECT lww.alter_sink('journal', merge_by => 'value.at or so');
SELECT lww.forget('happenings', '"aaaaaaaa-0000-0000-0000-000000000000"');
SELECT count(*) FROM lww.tombstones('happenings');
SELECT lww.drop_sink('journal', force => true);
