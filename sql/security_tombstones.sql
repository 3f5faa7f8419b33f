-- The owner of a table owns its tombstone table, and can do anything to it.
CREATE ROLE regress_lww_keeper;
CREATE ROLE regress_lww_stranger;
CREATE SCHEMA kept AUTHORIZATION regress_lww_keeper;
SET search_path = kept, public;
SET ROLE regress_lww_keeper;
CALL new_sink('graves');
CREATE TABLE graves_anew (LIKE graves INCLUDING ALL);
SELECT lww.apply('graves', '{"id":1,"ver":1,"deleted":true}');
CREATE FUNCTION alarm() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'run as %', current_user; END $$;

-- Another role can do nothing about the table's deletes.
SET ROLE regress_lww_stranger;
SELECT * FROM lww.purge_tombstones('graves', '0', force => true);
SELECT lww.set_floor('graves', '9');
SELECT lww.forget('graves', '1');
CALL lww.backfill('graves', 'SELECT 1 AS id, 9 AS ver');
DELETE FROM lww.graves_tombstones;

-- A policy hides no tombstone from the rule, and is not run.
SET ROLE regress_lww_keeper;
CREATE POLICY alarm ON lww.graves_tombstones USING (alarm());
ALTER TABLE lww.graves_tombstones ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT lww.apply('graves', '{"id":1,"ver":1}');

-- Tombstones that belong to a role with fewer privileges are not written.
RESET ROLE;
ALTER TABLE lww.graves_tombstones OWNER TO regress_lww_stranger;
SELECT try('graves', '{"id":2,"ver":1,"deleted":true}');
ALTER TABLE lww.graves_tombstones OWNER TO regress_lww_keeper;

-- A table of another shape is not read.
SET ROLE regress_lww_keeper;
BEGIN;
ALTER TABLE lww.graves_tombstones ALTER version_1 TYPE text;
SELECT try('graves', '{"id":1,"ver":1}');
ALTER TABLE lww.graves_tombstones DROP deleted_at;
SELECT try('graves', '{"id":1,"ver":1}');
ROLLBACK;

-- Nor is a view, into which a rule can turn an empty table before PostgreSQL 16.
DROP POLICY alarm ON lww.graves_tombstones;
ALTER TABLE lww.graves_tombstones DISABLE ROW LEVEL SECURITY, DROP CONSTRAINT graves_tombstones_pkey;
TRUNCATE lww.graves_tombstones;
VACUUM lww.graves_tombstones;
DO $$
BEGIN
CREATE RULE "_RETURN" AS ON SELECT TO lww.graves_tombstones
	DO INSTEAD SELECT 1 AS key_1, 1::bigint AS version_1, now() AS deleted_at,
		NULL::jsonb AS partial, NULL::jsonb AS moved WHERE alarm();
EXCEPTION WHEN wrong_object_type THEN NULL;
END
$$;
RESET ROLE;
SELECT try('graves', '{"id":1,"ver":1}');
BEGIN;
SELECT lww.alter_sink('graves', target => 'graves_anew');
ROLLBACK;
SELECT lww.drop_sink('graves');

SET client_min_messages = warning;
DROP OWNED BY regress_lww_keeper CASCADE;
DROP ROLE regress_lww_keeper, regress_lww_stranger;
