\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE watched (id int PRIMARY KEY, ver bigint, v text);
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	IF NEW.v = 'refused' THEN
		RAISE 'the trigger says no';
	END IF;
	RAISE NOTICE '% % % %', TG_LEVEL, TG_OP, OLD, NEW;
	RETURN NULL;
END
$$;
CREATE TRIGGER each_row AFTER INSERT OR UPDATE OR DELETE ON watched FOR EACH ROW EXECUTE FUNCTION announce();
CREATE TRIGGER each_statement AFTER INSERT OR UPDATE OR DELETE ON watched EXECUTE FUNCTION announce();
SELECT lww.create_sink('watched', 'watched', version_columns => '{ver}', deleted_when => 'value.deleted');

-- Triggers see each write of a batch, in order, and nothing of the records that lose.
SELECT * FROM lww.apply_batch('watched', records('{"id":1,"ver":1,"v":"a"}', '{"id":1,"ver":3,"v":"c"}', '{"id":1,"ver":2,"v":"b"}',
	'{"id":1,"ver":3,"v":"c"}', '{"id":1,"ver":4,"deleted":true}'));

-- A trigger's error makes the record a bad one.
SET client_min_messages = warning;
SELECT in_every_order('watched', '{"id":2,"ver":1,"v":"refused"}', '{"id":3,"ver":1}');
