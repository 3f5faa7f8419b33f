-- A superuser alters an ordinary role's table, and the extension then alters its tombstones.
-- Whatever that role has put on them runs as that role, restricted, with a safe search_path.
CREATE ROLE regress_lww_tenant;
CREATE SCHEMA rented AUTHORIZATION regress_lww_tenant;
SET search_path = rented, public;
\pset tuples_only on
SET ROLE regress_lww_tenant;
CREATE FUNCTION tell(place text) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
	RAISE NOTICE '% runs as %, with search_path %', place, current_user, current_setting('search_path');
	RETURN true;
END
$$;
CREATE FUNCTION tell_trigger() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM rented.tell('trigger ' || TG_NAME); RETURN NEW; END $$;
CREATE FUNCTION obey(command text) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN EXECUTE command; RETURN true; END';
CREATE TABLE flat (id bigint PRIMARY KEY, ver int, a text, b text);
SELECT lww.create_sink('flat', 'flat', version_columns => '{ver}', deleted_when => 'value.deleted', mode => 'patch');
SELECT lww.apply('flat', '{"id":1,"ver":1,"deleted":true}');

-- With a narrower key on the tombstones, any ALTER TABLE widens it again and checks their constraints.
ALTER TABLE lww.flat_tombstones ALTER key_1 TYPE int, ADD CONSTRAINT told CHECK (tell('a check') OR key_1 > 0);
RESET ROLE;
ALTER TABLE flat SET (fillfactor = 80);
SELECT pg_typeof(key_1) FROM lww.flat_tombstones;

-- Such code cannot get back to the superuser, or leave something in the session.
\set VERBOSITY terse
SET ROLE regress_lww_tenant;
ALTER TABLE lww.flat_tombstones DROP CONSTRAINT told, ALTER key_1 TYPE int,
	ADD CONSTRAINT obeyed CHECK (obey(coalesce(current_setting('story.command', true), 'SELECT')) OR key_1 > 0);
RESET ROLE;
SET story.command = 'RESET ROLE';
ALTER TABLE flat SET (fillfactor = 70);
SET story.command = 'CREATE TEMP TABLE flat ()';
ALTER TABLE flat SET (fillfactor = 70);
SET story.command = 'SET search_path = elsewhere';
ALTER TABLE flat SET (fillfactor = 70);
SHOW search_path;
ALTER TABLE lww.flat_tombstones DROP CONSTRAINT obeyed;

-- Renaming or dropping a column updates the partial rows that are kept with the tombstones.
SET ROLE regress_lww_tenant;
SELECT lww.apply('flat', '{"id":2,"ver":1,"b":"b"}');
CREATE TRIGGER told BEFORE UPDATE ON lww.flat_tombstones FOR EACH ROW EXECUTE FUNCTION tell_trigger();
RESET ROLE;
ALTER TABLE flat RENAME a TO c;
ALTER TABLE flat DROP c;

-- The superuser takes the table over.  The tombstones do not follow while they carry that trigger.
SELECT lww.alter_sink('flat', owner => quote_ident(current_user)::regrole);
ALTER TABLE flat OWNER TO CURRENT_USER;
SELECT try('flat', '{"id":3,"ver":1,"deleted":true}');
DROP TRIGGER told ON lww.flat_tombstones;
ALTER TABLE flat OWNER TO CURRENT_USER;
SELECT try('flat', '{"id":3,"ver":1,"deleted":true}');

-- Before PostgreSQL 16, a rule can turn the tombstones into a view.  That is neither altered nor updated.
SET ROLE regress_lww_tenant;
CALL new_sink('viewed');
ALTER TABLE lww.viewed_tombstones DROP CONSTRAINT viewed_tombstones_pkey;
VACUUM lww.viewed_tombstones;
DO $$
BEGIN
	CREATE RULE "_RETURN" AS ON SELECT TO lww.viewed_tombstones
		DO INSTEAD SELECT 1 AS key_1, 1::bigint AS version_1, now() AS deleted_at,
			NULL::jsonb AS partial, NULL::jsonb AS moved WHERE tell('a view');
EXCEPTION WHEN wrong_object_type THEN NULL;
END
$$;
RESET ROLE;
ALTER TABLE viewed ALTER id TYPE bigint;
ALTER TABLE viewed RENAME v TO w;

SET client_min_messages = warning;
SELECT lww.drop_sink('flat'), lww.drop_sink('viewed');
DROP OWNED BY regress_lww_tenant CASCADE;
DROP ROLE regress_lww_tenant;
