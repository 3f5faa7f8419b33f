-- A superuser calls the functions of an ordinary role's sink.  That role's code never runs as the caller.
CREATE ROLE regress_lww_author;
CREATE SCHEMA authored AUTHORIZATION regress_lww_author;
SET search_path = authored, public;
SET ROLE regress_lww_author;
CREATE TABLE seen (place text, who name);
CREATE FUNCTION note(place text) RETURNS boolean LANGUAGE sql
AS 'INSERT INTO authored.seen VALUES (place, current_user) RETURNING true';
CREATE FUNCTION note_immutably(place text, anyelement) RETURNS boolean IMMUTABLE LANGUAGE plpgsql
AS 'BEGIN RETURN authored.note(place); END';
CREATE FUNCTION note_trigger() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN PERFORM authored.note(TG_NAME || ' ' || lower(TG_OP)); RETURN NULL; END $$;
CREATE FUNCTION note_rewrite(r lww.record) RETURNS lww.record LANGUAGE sql
AS $$ SELECT r WHERE authored.note('rewrite') $$;
CREATE DOMAIN noted AS text CHECK (note_immutably('domain', VALUE));
CREATE TABLE trap (id int PRIMARY KEY CHECK (note_immutably('check', id)), ver int, v noted,
				   a boolean DEFAULT note('default'), b boolean DEFAULT note_immutably('constant default', 0));
CREATE INDEX ON trap (note_immutably('index', ver));
CREATE TRIGGER after AFTER INSERT OR DELETE ON trap FOR EACH ROW EXECUTE FUNCTION note_trigger();
CREATE CONSTRAINT TRIGGER deferred AFTER INSERT OR DELETE ON trap INITIALLY DEFERRED
	FOR EACH ROW EXECUTE FUNCTION note_trigger();
RESET ROLE;

SELECT lww.create_sink('trap', 'trap', version_columns => '{ver}', deleted_when => 'value.deleted');
SET ROLE regress_lww_author;
ALTER TABLE lww.trap_tombstones ADD CHECK (note_immutably('tombstone check', key_1));
RESET ROLE;
SELECT * FROM lww.apply_batch('trap', records('{"id":1,"ver":1,"v":"a"}', '{"id":2,"ver":1,"deleted":true}', 'bad'));
SELECT * FROM lww.retry('trap', rewrite => 'note_rewrite');
CALL lww.backfill('trap', $$SELECT 3 AS id, 1 AS ver, 'a' AS v$$);
SELECT lww.forget('trap', '1', block => true);
SELECT lww.set_floor('trap', '1', delete_rows => true);
SELECT who, place FROM seen GROUP BY 1, 2 ORDER BY 1, 2;

-- Nor can it become the caller, or leave anything in the session for the caller to run.
SET ROLE regress_lww_author;
CREATE FUNCTION obey() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN EXECUTE NEW.v; RETURN NEW; END';
CREATE TRIGGER obey BEFORE INSERT ON trap FOR EACH ROW EXECUTE FUNCTION obey();
RESET ROLE;
SELECT command, try('trap', jsonb_build_object('id', 10 + n, 'ver', 2, 'v', command)::text)
FROM unnest(ARRAY['RESET ROLE', 'RESET SESSION AUTHORIZATION', 'CREATE TEMP TABLE seen ()',
				  'DECLARE c CURSOR WITH HOLD FOR SELECT 1', 'SET CONSTRAINTS ALL DEFERRED',
				  'UPDATE lww.sink SET owner = 10::oid', 'SET search_path = elsewhere']) WITH ORDINALITY t(command, n);
SHOW search_path;

-- A backfill's query is the caller's own code, and has the caller's privileges and no more.
SELECT lww.alter_sink('trap', owner => 'regress_lww_author');
SET ROLE regress_lww_author;
CALL lww.backfill('trap', 'SELECT id, revision AS ver FROM lww.sink');
RESET ROLE;

SET client_min_messages = warning;
SELECT lww.drop_sink('trap', force => true);
DROP OWNED BY regress_lww_author CASCADE;
DROP ROLE regress_lww_author;
