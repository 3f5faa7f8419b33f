-- Offsets order the records of one partition, and nothing else.
CREATE TABLE by_offset (id int PRIMARY KEY, n bigint, v text);
SELECT lww.create_sink('by_offset', 'by_offset', version_columns => '{n}', columns => '{"n": "offset"}', deleted_when => 'value.deleted');
CREATE FUNCTION at_offset(value text, topic text, part int, n bigint) RETURNS text LANGUAGE sql
RETURN (SELECT outcome FROM lww.apply_batch('by_offset', ARRAY[(convert_to(value, 'UTF8'), NULL, NULL, topic, part, n, NULL)::lww.record]));
SELECT at_offset('{"id":1,"v":"a"}', 'old', 0, 500), at_offset('{"id":1,"v":"b"}', 'old', 0, 501), at_offset('{"id":2,"deleted":true}', 'old', 1, 500);

-- A key that turns up in a second partition or topic is parked, whether its offset is lower or higher.
SELECT at_offset('{"id":1,"v":"c"}', 'old', 1, 3), at_offset('{"id":1,"deleted":true}', 'old', 1, 900), at_offset('{"id":1,"v":"d"}', 'new', 0, 0);
-- A tombstone knows its partition too.
SELECT at_offset('{"id":2,"v":"e"}', 'new', 1, 1);
TABLE by_offset;
SELECT kind, count(*), reason FROM lww.parked WHERE sink = 'by_offset' GROUP BY kind, reason;

-- A sink whose version becomes the offset needs places from then on.  If they are dropped, other changes leave it so.
CALL new_sink('to_offset');
SELECT lww.alter_sink('to_offset', columns => '{"ver": "offset"}');
SELECT lww.apply('to_offset', '{"id":1}', topic => 't', partition => 0, kafka_offset => 5);
SELECT lww.apply('to_offset', '{"id":1}', topic => 't', partition => 1, kafka_offset => 2);
ALTER TABLE to_offset DROP _place;
SELECT lww.alter_sink('to_offset', columns => '{"v": "value.w"}');

-- The partition's number, put before the offset, does not say which record is newer either.
CREATE TABLE by_both (id int PRIMARY KEY, part int, n bigint, v text);
SELECT lww.create_sink('by_both', 'by_both', version_columns => '{part,n}', columns => '{"part": "partition", "n": "offset"}');
SELECT outcome FROM unnest('{1,0}'::int[]) part,
	lww.apply_batch('by_both', ARRAY[('{"id":1}', NULL, NULL, 'orders', part, 5, NULL)::lww.record]);
