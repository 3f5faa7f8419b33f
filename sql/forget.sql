-- A mistaken version blocks every later record of its key, as a row or as a tombstone.
CALL new_sink('forgetful');
SELECT * FROM lww.apply_batch('forgetful', records(
	'{"id":1,"ver":9999}', '{"id":2,"ver":9999,"deleted":true}', '{"id":3,"ver":9999}'));
SELECT id, lww.apply('forgetful', jsonb_build_object('id', id, 'ver', 1)) FROM generate_series(1, 3) id;

-- forget is the way out.  It says whether there was anything, and leaves other keys alone.
SELECT lww.forget('forgetful', '{"id":1}') AS row, lww.forget('forgetful', '2') AS tombstone,
	   lww.forget('forgetful', '4') AS nothing;
SELECT id, lww.apply('forgetful', jsonb_build_object('id', id, 'ver', 1)) FROM generate_series(1, 3) id;

-- It takes one key.  A list is refused, not cut to its first element.
SELECT lww.forget('forgetful', '[1,2]');
SELECT lww.forget('forgetful', '{"ver":1}');
SELECT lww.forget('forgetful', NULL);
SELECT id FROM forgetful ORDER BY id;

-- A key that lww.tombstones shows can be passed back, whatever the session's settings.
CREATE TABLE odd_keys (b bytea, f float8, i interval, ver int, PRIMARY KEY (b, f, i));
SELECT lww.create_sink('odd_keys', 'odd_keys', version_columns => '{ver}', deleted_when => 'value.deleted');
SELECT lww.apply('odd_keys', '{"b":"\\x00ff","f":0.30000000000000004,"i":"-1 day -2 hours","ver":1,"deleted":true}');
BEGIN;
SET LOCAL bytea_output = escape;
SET LOCAL extra_float_digits = 0;
SET LOCAL IntervalStyle = sql_standard;
SELECT key, lww.forget('odd_keys', key) FROM lww.tombstones('odd_keys');
COMMIT;
SELECT count(*) AS tombstones FROM lww.tombstones('odd_keys');

-- A text key that happens to be JSON is that text, and not the key that it names.
CREATE TABLE json_keys (id text PRIMARY KEY, ver int);
SELECT lww.create_sink('json_keys', 'json_keys', version_columns => '{ver}');
INSERT INTO json_keys VALUES ('5', 1), ('{"id":5}', 1);
SELECT lww.forget('json_keys', to_jsonb('{"id":5}'::text));
SELECT id FROM json_keys;
