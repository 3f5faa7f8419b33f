CALL new_sink('filtered');
CREATE FUNCTION drop_spam() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN RETURN CASE WHEN NEW.v <> 'spam' THEN NEW END; END $$;
CREATE TRIGGER drop_spam BEFORE INSERT OR UPDATE ON filtered FOR EACH ROW EXECUTE FUNCTION drop_spam();
SELECT lww.apply('filtered', '{"id":1,"ver":5,"deleted":true}');

-- A trigger suppresses the insert that would have replaced the tombstone, so the tombstone stays.
SELECT lww.apply('filtered', '{"id":1,"ver":9,"v":"spam"}');
SELECT key, version FROM lww.tombstones('filtered');
SELECT lww.apply('filtered', '{"id":1,"ver":4,"v":"late"}');

-- The suppressed record leaves no version behind, and its neighbours in a batch keep their outcomes.
SELECT * FROM lww.apply_batch('filtered', records(
	'{"id":1,"ver":9,"v":"spam"}', '{"id":1,"ver":6,"v":"ham"}', '{"id":1,"ver":8,"v":"spam"}', '{"id":1,"ver":2}'));
TABLE filtered;
SELECT count(*) AS tombstones FROM lww.tombstones('filtered');
