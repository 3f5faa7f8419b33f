-- A producer has misspelt a field.
CALL new_sink('mended');
SELECT * FROM lww.apply_batch('mended', records(
	'{"id":1,"vre":1,"v":"a"}', '{"id":2,"vre":"two"}', '{"id":3}'));

CREATE FUNCTION respell(r lww.record) RETURNS lww.record LANGUAGE plpgsql AS $$
BEGIN
	IF position('vre' IN r.value) = 0 THEN
		RETURN NULL;
	END IF;
	r.value = convert_to(replace(convert_from(r.value, 'UTF8'), 'vre', 'ver'), 'UTF8');
	RETURN r;
END
$$;

-- What is still bad keeps its own bytes, with the new reason.  For a null the record is tried as it is.
SELECT * FROM lww.retry('mended', rewrite => 'respell');
TABLE mended;
SELECT convert_from(value, 'UTF8') AS value, sqlstate, attempts FROM lww.parked WHERE sink = 'mended' ORDER BY id;

-- An error in the function undoes the call.
CREATE FUNCTION give_up(r lww.record) RETURNS lww.record LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$;
SELECT * FROM lww.retry('mended', rewrite => 'give_up');

-- The function can be in SQL, and can change any part: this one makes a delete.
SELECT lww.alter_sink('mended', columns => '{"ver": ["value.ver", "header.ver"]}');
CREATE FUNCTION as_delete(r lww.record) RETURNS lww.record LANGUAGE sql
RETURN (NULL, '1', '{"ver": "2"}', r.topic, r.partition, r.kafka_offset, r.record_time)::lww.record;
SELECT * FROM lww.retry('mended', ARRAY(SELECT id FROM lww.parked WHERE value = '{"id":3}'), rewrite => 'as_delete');
SELECT key, version FROM lww.tombstones('mended');

-- Any other kind of function is refused.
CREATE FUNCTION many(r lww.record) RETURNS SETOF lww.record LANGUAGE sql AS 'SELECT r';
SELECT * FROM lww.retry('mended', rewrite => 'many');
SELECT * FROM lww.retry('mended', rewrite => 'initcap');
SELECT * FROM lww.retry('mended', rewrite => 1::oid);
SELECT lww.drop_sink('mended', force => true);
