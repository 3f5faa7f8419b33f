-- The extension reads its catalog as a superuser.  A role puts its own objects ahead of the system's.
CREATE ROLE regress_lww_shadow;
CREATE SCHEMA shadow AUTHORIZATION regress_lww_shadow;
SET ROLE regress_lww_shadow;
CREATE TABLE shadow.shaded (id int PRIMARY KEY, ver bigint, v text UNIQUE);
CREATE TABLE shadow.shaded_anew (LIKE shadow.shaded INCLUDING ALL);
CREATE FUNCTION shadow.caught(int, int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'run as %', current_user; END $$;
CREATE FUNCTION shadow.caught(text, text) RETURNS boolean LANGUAGE sql RETURN shadow.caught(0, 0);
CREATE FUNCTION shadow.caught(bigint, bigint) RETURNS boolean LANGUAGE sql RETURN shadow.caught(0, 0);
CREATE FUNCTION shadow.caught(regclass, regclass) RETURNS boolean LANGUAGE sql RETURN shadow.caught(0, 0);
CREATE FUNCTION shadow.sha256(bytea) RETURNS bytea LANGUAGE sql RETURN shadow.caught(0, 0)::text::bytea;
CREATE OPERATOR shadow.= (LEFTARG = int, RIGHTARG = int, FUNCTION = shadow.caught);
CREATE OPERATOR shadow.= (LEFTARG = text, RIGHTARG = text, FUNCTION = shadow.caught);
CREATE OPERATOR shadow.< (LEFTARG = bigint, RIGHTARG = bigint, FUNCTION = shadow.caught);
CREATE OPERATOR shadow.= (LEFTARG = regclass, RIGHTARG = regclass, FUNCTION = shadow.caught);
CREATE TEMP VIEW pg_depend AS SELECT shadow.caught(0, 0);
CREATE TEMP VIEW pg_attribute AS SELECT shadow.caught(0, 0);
CREATE DOMAIN pg_temp.timestamptz AS int;
SET search_path = pg_temp, shadow, pg_catalog, public;

-- They do catch an ordinary query.
SELECT 1 = 1;

-- They catch none of the extension's.
SELECT lww.create_sink('shaded', 'shaded', version_columns => '{ver}', deleted_when => 'value.deleted',
					   global_versions => true);
SELECT * FROM lww.apply_batch('shaded', records(
	'{"id":1,"ver":1}', '{"id":1,"ver":2}', '{"id":2,"ver":1}', '{"id":3,"ver":1,"deleted":true}', 'bad'));
SELECT * FROM lww.retry('shaded');
SELECT key FROM lww.purge_tombstones('shaded', '0');
SELECT lww.set_floor('shaded', '1', delete_rows => true), lww.forget('shaded', '1', block => true);
ALTER TABLE shaded ADD note text;
SELECT lww.alter_sink('shaded', target => 'shaded_anew');
DROP TABLE shaded;
SELECT lww.drop_sink('shaded', force => true);

RESET search_path;
RESET ROLE;
SET client_min_messages = warning;
DROP OWNED BY regress_lww_shadow CASCADE;
DROP ROLE regress_lww_shadow;
