-- A record that only ties again does not have the parked ties of its key read again.
CREATE TABLE one_version (id int PRIMARY KEY, ver int, v text);
CREATE SEQUENCE times_read;
CREATE FUNCTION count_reading(v text) RETURNS text LANGUAGE plpgsql STABLE AS $$ BEGIN PERFORM nextval('public.times_read'); RETURN v; END $$;
SELECT lww.create_sink('one_version', 'one_version', version_columns => '{ver}', columns => '{"v": {"expr": "public.count_reading($1)"}}');
SELECT count(lww.apply('one_version', format('{"id":1,"ver":1,"v":"%s"}', n))) FROM generate_series(1, 50) n;
SELECT last_value <= 100 AS is_linear, (SELECT count(*) FROM lww.parked WHERE sink = 'one_version') AS parked FROM times_read;

-- A newer one removes them all, though it is in a batch with a tie of its own.
SELECT * FROM lww.apply_batch('one_version', records('{"id":1,"ver":2,"v":"a"}', '{"id":1,"ver":2,"v":"b"}'));
SELECT convert_from(value, 'UTF8') FROM lww.parked WHERE sink = 'one_version';
