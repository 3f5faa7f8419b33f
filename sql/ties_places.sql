-- A time can be too coarse to order two changes, so such a table keeps each record's place.
CREATE TABLE payments (id int PRIMARY KEY, at timestamptz, status text);
SELECT lww.create_sink('payments', 'payments', version_columns => '{at}', deleted_when => 'value.deleted');
CREATE FUNCTION pay(id int, status text, part int, place bigint, second int DEFAULT 0, sink text DEFAULT 'payments') RETURNS text LANGUAGE sql
RETURN lww.apply(sink, jsonb_strip_nulls(jsonb_build_object('id', id, 'at', '2024-01-01T00:00:0' || second || 'Z', 'status', status, 'deleted', status IS NULL)),
				 topic => CASE WHEN part IS NOT NULL THEN 'pay' END, partition => part, kafka_offset => place);
CREATE VIEW paid AS SELECT id, status, split_part(_place, ' ', 1) AS place FROM payments ORDER BY id;
CREATE VIEW doubts AS SELECT convert_from(value, 'UTF8')::jsonb -> 'id' AS id, kind, partition, kafka_offset, split_part(reason, '.', 1) AS reason
FROM lww.parked WHERE sink LIKE 'pay%' ORDER BY 1, 3, 4;

-- In one partition the later place wins, whichever is read first and however often.
SELECT pay(1, 'pending', 0, 1), pay(1, 'paid', 0, 2), pay(1, 'pending', 0, 1), pay(1, 'paid', 0, 2);
SELECT pay(2, 'paid', 0, 4), pay(2, 'pending', 0, 3);
-- A content counts where it was first seen.  A delete that follows its row's version is ordinary.
SELECT pay(3, 'pending', 0, 5), pay(3, 'pending', 0, 6);
SELECT pay(4, 'pending', 0, 7), pay(4, NULL, 0, 8), pay(4, 'pending', 0, 7);
-- So is that without places, even when both are repeated.
SELECT pay(5, 'pending', NULL, NULL), pay(5, NULL, NULL, NULL), pay(5, 'pending', NULL, NULL);
-- The same content in two partitions is no tie.
SELECT pay(6, 'paid', 0, 9), pay(6, 'paid', 1, 1), pay(7, 'paid', 1, 2), pay(7, 'paid', 0, 10);
TABLE paid;
TABLE doubts;

-- Where the place proves nothing, the winner is fixed and the record is parked too.  Two partitions:
SELECT pay(11, 'a', 0, 11), pay(11, 'b', 1, 3), pay(12, 'b', 1, 4), pay(12, 'a', 0, 12);
-- No places, or only one:
SELECT pay(13, 'a', NULL, NULL), pay(13, 'b', NULL, NULL), pay(14, 'a', 0, 13), pay(14, 'b', NULL, NULL);
-- A content that comes back:
SELECT pay(15, 'on', 0, 14), pay(15, 'off', 0, 15), pay(15, 'on', 0, 16);
-- An upsert after a delete, read in either order or with no places; and a delete in another partition:
SELECT pay(16, NULL, 0, 17), pay(16, 'new', 0, 18), pay(17, 'new', 0, 20), pay(17, NULL, 0, 19);
SELECT pay(18, 'old', NULL, NULL), pay(18, NULL, NULL, NULL), pay(18, 'new', NULL, NULL), pay(19, 'a', 0, 21), pay(19, NULL, 1, 5);
SELECT * FROM paid WHERE id > 10;
TABLE doubts;

-- A retry settles nothing, for winners or for losers.
SELECT * FROM lww.retry('payments');
-- A tie goes when its key has a newer record, even from another sink.
SELECT lww.create_sink('payments2', 'payments', version_columns => '{at}', deleted_when => 'value.deleted');
SELECT pay(11, 'c', 0, 22, 1), pay(12, NULL, 0, 23, 1), pay(13, 'c', 0, 1, 1, 'payments2');
-- When the partition ends with the winner again, as after a producer's replay, no doubt is left either.
SELECT pay(15, 'off', 0, 24), pay(16, NULL, 0, 25);
SELECT id FROM doubts;

-- Records that have waited come out of their order.  The doubts are those that they would raise in order.
SELECT pay(41, 'on', 3, 19), pay(41, 'on', 3, 11), pay(41, 'off', 3, 18), pay(42, 'paid', 3, 17), pay(42, 'pending', 3, 4), pay(42, 'paid', 3, 7);
SELECT id, status, (SELECT count(*) FROM doubts WHERE doubts.id::int = paid.id) AS doubts FROM paid WHERE id > 40;
SELECT lww.forget('payments', '41'), lww.forget('payments', '42');

-- One batch gives the same, and leaves no tie that it has itself overtaken.
SELECT * FROM lww.apply_batch('payments', ARRAY(
	SELECT (convert_to(format('{"id":%s,"at":"2024-01-01T00:00:0%sZ","status":"%s"}', id, second, status), 'UTF8'), NULL, NULL, 'pay', 2, n, NULL)::lww.record
	FROM (VALUES (1, 21, 0, 'pending'), (2, 21, 0, 'paid'), (3, 22, 0, 'on'), (4, 22, 0, 'off'), (5, 22, 0, 'on'), (6, 22, 1, 'done')) v(n, id, second, status)));
SELECT * FROM paid WHERE id > 20;
SELECT count(*) FROM doubts WHERE id::int > 20;

-- Patches tie only where they disagree in a column, also below the row's version.
CREATE TABLE profiles (id int PRIMARY KEY, day date, name text, city text);
SELECT lww.create_sink('pay_profiles', 'profiles', version_columns => '{day}', mode => 'patch', deleted_when => 'value.deleted');
CREATE FUNCTION profile(id int, day int, fields jsonb, part int, place bigint) RETURNS text LANGUAGE sql
RETURN lww.apply('pay_profiles', fields || jsonb_build_object('id', id, 'day', '2024-01-0' || day), topic => 'p', partition => part, kafka_offset => place);
SELECT profile(31, 1, '{"name":"Zoe"}', 0, 1), profile(31, 1, '{"city":"Rome"}', 1, 1), profile(31, 1, '{"name":"Ada"}', 0, 2), profile(31, 1, '{"name":"Zoe"}', 0, 1);
SELECT profile(32, 1, '{"name":"Zoe"}', 0, 3), profile(32, 2, '{"city":"Rome"}', 1, 2), profile(32, 1, '{"name":"Ada"}', 0, 4);
SELECT profile(33, 1, '{"name":"Zoe"}', 0, 5), profile(33, 1, '{"name":"Ada"}', 1, 3), profile(33, 2, '{"city":"Rome"}', 0, 6);
SELECT profile(34, 1, '{"name":"Zoe"}', 0, 7), profile(34, 1, '{"deleted":true}', 0, 8), profile(34, 1, '{"name":"Zoe"}', 0, 7), profile(34, 1, '{"name":"Ada"}', 0, 9);
SELECT id, name, city, split_part(_place, ' ', 1) AS place FROM profiles ORDER BY id;
SELECT * FROM doubts WHERE id::int > 30;
SELECT profile(33, 3, '{"name":"Eve"}', 0, 10);
SELECT id FROM doubts WHERE id::int > 30;

-- Any table can be given the column.  A replay fills it, and settles what went by content.
CALL new_sink('given_places');
SELECT lww.apply('given_places', '{"id":1,"ver":1,"v":"z"}', topic => 't', partition => 0, kafka_offset => 1),
	   lww.apply('given_places', '{"id":1,"ver":1,"v":"a"}', topic => 't', partition => 0, kafka_offset => 2);
SELECT lww.discard('given_places', ARRAY(SELECT id FROM lww.parked WHERE sink = 'given_places' AND kind = 'tie'));
ALTER TABLE given_places ADD _place bigint;
SELECT lww.apply('given_places', '{"id":2,"ver":1}');
ALTER TABLE given_places ALTER _place TYPE text;
SELECT lww.apply('given_places', '{"id":1,"ver":1,"v":"z"}', topic => 't', partition => 0, kafka_offset => 1),
	   lww.apply('given_places', '{"id":1,"ver":1,"v":"a"}', topic => 't', partition => 0, kafka_offset => 2);
SELECT lww.apply('given_places', '{"id":2,"ver":1,"deleted":true}', topic => 't', partition => 0, kafka_offset => 3),
	   lww.apply('given_places', '{"id":2,"ver":1,"v":"new"}', topic => 't', partition => 0, kafka_offset => 4);
SELECT id, v FROM given_places;
SELECT kind, kafka_offset FROM lww.parked WHERE sink = 'given_places';

-- A row that is only flagged as deleted still shows the content in doubt, so its tie stays.
CREATE TABLE flagged_ties (id int PRIMARY KEY, ver int, v text, gone boolean);
SELECT lww.create_sink('flagged_ties', 'flagged_ties', version_columns => '{ver}', deleted_when => 'value.deleted', soft_delete => 'gone');
SELECT lww.apply('flagged_ties', value) FROM unnest(ARRAY['{"id":1,"ver":1,"v":"a"}', '{"id":1,"ver":1,"v":"b"}', '{"id":1,"ver":2,"deleted":true}']) value;
SELECT kind FROM lww.parked WHERE sink = 'flagged_ties';

-- A content that is in two partitions ties with what follows it in one, whichever partition is read first.
SELECT pay(51, 'on', 4, 9), pay(51, 'on', 5, 1), pay(51, 'off', 5, 2), pay(52, 'on', 5, 3), pay(52, 'on', 4, 10), pay(52, 'off', 5, 4);
SELECT id, status, (SELECT count(*) FROM doubts WHERE doubts.id::int = paid.id) AS doubts FROM paid WHERE id > 50;

-- Its replay after a change of columns is no tie, and fills the new one.
SELECT pay(53, 'on', 4, 11), pay(53, 'on', 5, 5);
ALTER TABLE payments ADD deleted boolean;
SELECT pay(53, 'on', 4, 11), pay(53, 'on', 5, 5);
SELECT deleted, (SELECT count(*) FROM doubts WHERE id::int = 53) AS doubts FROM payments WHERE id = 53;
