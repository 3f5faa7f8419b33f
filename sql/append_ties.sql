\pset format unaligned
\pset tuples_only on
-- A second event with one id and other content is parked, in any kind of table.
CREATE TABLE noted (id int PRIMARY KEY, what text, amount numeric DEFAULT 0, doc json, place bigint, sent timestamptz,
	seen timestamptz DEFAULT clock_timestamp(), line serial);
CREATE TABLE noted_parts (LIKE noted INCLUDING ALL) PARTITION BY HASH (id);
CREATE TABLE noted_part (line int NOT NULL, seen timestamptz, sent timestamptz, place bigint, doc json, amount numeric, what text, id int NOT NULL);
ALTER TABLE noted_parts ATTACH PARTITION noted_part FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE noted_watched (LIKE noted INCLUDING ALL, FOREIGN KEY (id) REFERENCES noted_watched);
CREATE VIEW noted_sinks AS SELECT unnest('{noted, noted_parts, noted_watched}'::text[]) AS sink;
SELECT count(lww.create_sink(sink, sink::regclass, mode => 'append', columns => '{"place": "offset", "sent": "timestamp"}')) FROM noted_sinks;
CREATE FUNCTION send_events(sink text, VARIADIC items text[]) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(lww.apply(sink, item, topic => 't', partition => 0, kafka_offset => n, record_time => clock_timestamp()), ' ')
		FROM unnest(items) WITH ORDINALITY r (item, n));

-- Spelling, unread fields, the place, the broker's time and defaults that are not constant are no content.
SELECT send_events(sink, '{"id":1,"what":"a","amount":1.5,"doc":{"x":1,"y":2}}', '{"doc": {"y": 2, "x": 1}, "amount": "1.50", "what": "a", "id": 1, "try": 2}',
	'{"id":1,"what":"b","amount":1.5,"doc":{"x":1,"y":2}}', '{"id":1,"what":null,"amount":1.5,"doc":{"x":1,"y":2}}',
	'{"id":1,"what":"a","doc":{"x":1,"y":2}}') FROM noted_sinks;

-- Within a batch each is compared with the first, or with the row if there is one.
SELECT sink, b.* FROM noted_sinks, lww.apply_batch(sink, records('{"id":2,"what":"a"}', '{"id":2,"what":"b"}', '{"id":2,"what":"a"}',
	'{"id":1,"what":"c"}', '{"id":1,"what":"a","amount":1.5,"doc":{"x":1,"y":2}}')) b;
SELECT DISTINCT kind, reason FROM lww.parked WHERE sink = 'noted';

-- A retry leaves them parked, unless the row has made way.
SELECT * FROM lww.retry('noted');
DELETE FROM noted WHERE id = 2;
SELECT * FROM lww.retry('noted');

-- After a long streak of new ids most are not looked for.  A tie is found all the same.
CREATE FUNCTION many_events(first int, last int, what text) RETURNS lww.record[] LANGUAGE sql
RETURN records(VARIADIC ARRAY(SELECT json_build_object('id', n, 'what', what)::text FROM generate_series(first, last) n));
SELECT * FROM lww.apply_batch('noted', many_events(10001, 30000, 'a') || many_events(100, 299, 'a') || many_events(299, 299, 'b')
	|| many_events(20000, 20000, 'b') || many_events(20001, 20001, 'a'));

-- A replay is a repeat after a column was added, read in another way, or written by the user.
CREATE TABLE inbox (id int PRIMARY KEY, what text, cents int, is_done boolean DEFAULT false);
SELECT lww.create_sink('inbox', 'inbox', mode => 'append');
CREATE FUNCTION mail(id int, what text, cents int, tier text) RETURNS text LANGUAGE sql
RETURN lww.apply('inbox', json_build_object('id', id, 'what', what, 'cents', cents, 'tier', tier)::text);
SELECT mail(1, 'a', 100, 'gold');
UPDATE inbox SET is_done = true;
SELECT mail(1, 'a', 100, 'gold'), mail(2, 'a', 100, 'gold');
ALTER TABLE inbox ADD tier text DEFAULT 'basic';
SELECT mail(1, 'a', 100, 'gold'), mail(2, 'a', 100, 'gold');
SELECT lww.alter_sink('inbox', columns => '{"cents": {"expr": "$1::int * 2"}}');
SELECT mail(1, 'a', 100, 'gold'), mail(2, 'a', 100, 'gold');

-- The old rows are still compared in the other columns, and new ones in all.
SELECT mail(1, 'b', 100, 'gold'), mail(2, 'b', 100, 'gold');
SELECT mail(3, 'a', 100, 'gold'), mail(3, 'a', 100, 'gold'), mail(3, 'a', 101, 'gold'), mail(3, 'a', 100, 'tin');

-- Nor is a column compared that a trigger changes.
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.what := upper(NEW.what); RETURN NEW; END $$;
CREATE TRIGGER shout BEFORE INSERT ON inbox FOR EACH ROW EXECUTE FUNCTION shout();
SELECT mail(4, 'a', 100, 'gold'), mail(4, 'a', 100, 'gold'), mail(4, 'a', 101, 'gold');

-- A primary key with a default is not known to be an event id.  A repeat waits, and says how to make it one.
CREATE TABLE unsure (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), what text);
SELECT lww.create_sink('unsure', 'unsure', mode => 'append');
SELECT * FROM lww.apply_batch('unsure', records(VARIADIC array_fill('{"id":"aaaaaaaa-0000-0000-0000-000000000000","what":"a"}'::text, '{2}')));
SELECT substring(reason FROM 'SELECT .*') AS cure FROM lww.parked WHERE sink = 'unsure' \gset
\echo :cure
:cure
SELECT * FROM lww.retry('unsure');
