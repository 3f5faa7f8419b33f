-- Two contents with one counter: the winner is fixed, and the record that ties is parked too.
CALL new_sink('replayed');
SELECT lww.apply('replayed', '{"id":1,"ver":1,"v":"a"}'), lww.apply('replayed', '{"id":1,"ver":1,"v":"b"}');
SELECT kind, sqlstate, reason FROM lww.parked WHERE sink = 'replayed';
-- With no place kept, a delete's tie is never parked.
SELECT lww.apply('replayed', '{"id":2,"ver":1,"deleted":true}'), lww.apply('replayed', '{"id":2,"ver":1,"v":"a"}');
SELECT lww.apply('replayed', '{"id":1,"ver":2,"v":"c","tier":"admin","name":"Ada"}');
SELECT count(*) FROM lww.parked WHERE sink = 'replayed';

-- A replay fills a column that has been added since, whatever its default was, and is no tie.
ALTER TABLE replayed ADD tier text DEFAULT 'basic';
ALTER TABLE replayed ALTER tier DROP DEFAULT;
SELECT lww.apply('replayed', '{"id":1,"ver":2,"v":"c","tier":"admin","name":"Ada"}');
TABLE replayed;
-- So it is after a change of settings.
SELECT lww.alter_sink('replayed', columns => '{"v": "value.name"}');
SELECT lww.apply('replayed', '{"id":1,"ver":2,"v":"c","tier":"admin","name":"Ada"}');
TABLE replayed;
SELECT count(*) FROM lww.parked WHERE sink = 'replayed';

-- Once the row is as today's settings give it, a record that differs is a tie again.
SELECT lww.apply('replayed', '{"id":1,"ver":2,"tier":"aaa","name":"Ada"}');
-- So is one that differs from an old row in a column that has not changed.
SELECT lww.apply('replayed', '{"id":3,"ver":1,"tier":"b"}');
ALTER TABLE replayed ADD extra int;
SELECT lww.apply('replayed', '{"id":3,"ver":1,"tier":"a"}');
SELECT count(*) FROM lww.parked WHERE sink = 'replayed';

-- All of that holds within the transaction that has made the sink.
BEGIN;
CALL new_sink('one_transaction');
SELECT lww.apply('one_transaction', '{"id":1,"ver":1,"v":"b"}'), lww.apply('one_transaction', '{"id":1,"ver":1,"v":"a"}');
SELECT kind FROM lww.parked WHERE sink = 'one_transaction';
ROLLBACK;

-- A column that takes the record's place or time differs in every repeat, which is no tie.
CREATE TABLE received (id int PRIMARY KEY, ver int, v text, n bigint);
SELECT lww.create_sink('received', 'received', version_columns => '{ver}', columns => '{"n": "offset"}');
SELECT lww.apply('received', '{"id":1,"ver":1,"v":"a"}', kafka_offset => n) FROM generate_series(1, 2) n;
SELECT count(*) FROM lww.parked WHERE sink = 'received';

-- Rows from before the first sink take their records' content.
CREATE TABLE older_rows (id int PRIMARY KEY, ver int, v text);
INSERT INTO older_rows VALUES (1, 1, 'z');
SELECT lww.create_sink('older_rows', 'older_rows', version_columns => '{ver}');
SELECT lww.apply('older_rows', '{"id":1,"ver":1,"v":"a"}');
SELECT v, (SELECT count(*) FROM lww.parked WHERE sink = 'older_rows') AS parked FROM older_rows;

-- A repeat lacks what a trigger has filled in, which is no tie.  Other content is still one.
CREATE TABLE stamped_rows (id int PRIMARY KEY, ver int, v text, written_at timestamptz);
CREATE FUNCTION stamp_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.written_at := clock_timestamp(); RETURN NEW; END';
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON stamped_rows FOR EACH ROW EXECUTE FUNCTION stamp_row();
SELECT lww.create_sink('stamped_rows', 'stamped_rows', version_columns => '{ver}');
SELECT lww.apply('stamped_rows', '{"id":1,"ver":1,"v":"b"}') FROM generate_series(1, 2);
SELECT lww.apply('stamped_rows', '{"id":1,"ver":1,"v":"a"}');
SELECT convert_from(value, 'UTF8') FROM lww.parked WHERE sink = 'stamped_rows';

-- What a trigger has filled in does not hide that a content comes back.
CREATE TABLE stamped_places (id int PRIMARY KEY, ver int, v text, written_at timestamptz, _place text);
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON stamped_places FOR EACH ROW EXECUTE FUNCTION stamp_row();
SELECT lww.create_sink('stamped_places', 'stamped_places', version_columns => '{ver}');
SELECT count(lww.apply('stamped_places', format('{"id":1,"ver":1,"v":"%s"}', v), topic => 't', partition => 0, kafka_offset => n))
FROM unnest('{pending,pending,pending,paid,paid,paid,pending}'::text[]) WITH ORDINALITY AS given (v, n);
SELECT v, ARRAY(SELECT kafka_offset FROM lww.parked WHERE sink = 'stamped_places') AS parked FROM stamped_places;

-- Another spelling of the same values is no tie to be parked.
CREATE TABLE respelt (id int PRIMARY KEY, ver int, n numeric, doc json);
SELECT lww.create_sink('respelt', 'respelt', version_columns => '{ver}');
SELECT count(lww.apply('respelt', format('{"id":1,"ver":1,"n":%s,"doc":%s}', n, doc)))
FROM (VALUES ('10.50', '{"a":1,"b":2}'), ('10.5', '{"a":1,"b":2}'), ('10.50', '{"b": 2, "a": 1}'), ('10.5', '{"a":3}')) AS given (n, doc);
SELECT convert_from(value, 'UTF8') FROM lww.parked WHERE sink = 'respelt';
