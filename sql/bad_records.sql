CREATE TABLE strict (id int PRIMARY KEY, ver bigint, v varchar(3), n int NOT NULL DEFAULT 0 CHECK (n >= 0));
SELECT lww.create_sink('strict', 'strict', version_columns => '{ver}', deleted_when => 'value.deleted');

-- lww.apply raises, and says what is wrong and where.
SELECT lww.apply('strict', '{"id":1,"v":"a"}', topic => 'orders', partition => 2, kafka_offset => 1041);
SELECT lww.apply('strict', '{"id":"one","ver":1}');

-- A batch parks its bad records, and their neighbours land.  A bad one leaves no version behind.
SELECT * FROM lww.apply_batch('strict', records(
	'{"id":1,"ver":9,"v":"too long"}', '{"id":1,"ver":2,"v":"ok"}',
	'{"id":2,"ver":9,"n":-1}', '{"id":2,"ver":2,"n":1}',
	'{"id":3,"ver":1,"n":null}', '{"id":3,"ver":2,"n":3}',
	'{"id":4,"ver":1,"v":"cut', '', '[1,2]', '{"ver":1}', '{"id":4,"ver":1.5}', '{"id":4,"ver":1,"v":"a\u0000"}',
	'{"id":4,"ver":1,"deleted":"perhaps"}', '{"id":4,"ver":1,"unmapped":tru}', '{"id":5,"ver":1}'));
SELECT * FROM strict ORDER BY id;
SELECT kind, sqlstate, convert_from(value, 'UTF8') AS value, reason FROM lww.parked WHERE sink = 'strict' ORDER BY id \gx

-- All of the record is kept, byte for byte.  If it is read again it is not parked twice.
SELECT outcome FROM generate_series(1, 2) again, lww.apply_batch('strict', ARRAY[
	('\x7b22ff227d', '\x00ff', '{"a": ["1", null], "b": {"base64": "/w=="}}', 'orders', 0, 7 + 0 * again, NULL)::lww.record]);
SELECT value, key, headers, topic, partition, kafka_offset, attempts, reason FROM lww.parked WHERE kafka_offset = 7 \gx

-- Once the cause is mended, a retry applies what it can, and keeps the rest.
ALTER TABLE strict ALTER v TYPE text;
SELECT * FROM lww.retry('strict', ARRAY(SELECT id FROM lww.parked WHERE sqlstate = '22001'));
ALTER TABLE strict DROP CONSTRAINT strict_n_check;
SELECT * FROM lww.retry('strict');
SELECT * FROM strict ORDER BY id;
SELECT parked_now FROM lww.status WHERE sink = 'strict';
SELECT lww.discard('strict', ARRAY(SELECT id FROM lww.parked));

-- One bad record more than max_parked is an error, and so is the first with on_error => 'stop'.
SELECT lww.alter_sink('strict', max_parked => 1);
SELECT * FROM lww.apply_batch('strict', records('bad'));
SELECT * FROM lww.apply_batch('strict', records('{"id":6,"ver":1}', 'worse'));
SELECT lww.alter_sink('strict', on_error => 'stop');
SELECT * FROM lww.apply_batch('strict', records('{"id":6,"ver":1}', '{"id":7,"ver":1,"n":null}'));
SELECT count(*) AS landed FROM strict WHERE id >= 6;

-- An older snapshot could miss a delete.
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT lww.apply('strict', '{"id":8,"ver":1}');
ROLLBACK;
BEGIN READ ONLY;
SELECT lww.apply('strict', '{"id":8,"ver":1}');
ROLLBACK;
