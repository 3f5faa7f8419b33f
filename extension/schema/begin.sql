\echo Use CREATE EXTENSION or ALTER EXTENSION to load this file. \quit

-- The start of every script.

-- A script runs as a superuser, so it must find no function that a user has put in the schema lww.
SET LOCAL search_path = pg_catalog, pg_temp;

-- Nor may a user's function stand in for one that we name with its schema, by fitting the arguments better.
DO $$
DECLARE
	stranger regprocedure := (
		SELECT min(p.oid) FROM pg_proc p JOIN pg_roles r ON r.oid = proowner
		WHERE pronamespace = 'lww'::regnamespace AND NOT rolsuper
		AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e')));
BEGIN
	IF stranger IS NOT NULL THEN
		RAISE 'function % is not part of the extension, and its owner is not a superuser', stranger
			USING ERRCODE = 'insufficient_privilege', HINT = 'Move it to another schema, or drop it.';
	END IF;
END
$$;

-- For privileges.sql, which drops it.  Release 0.1's library does not have it.
DO $$
BEGIN
	CREATE FUNCTION lww.set_privileges(relation regclass, privileges aclitem[], but_not aclitem[])
		RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'lww_set_privileges';
EXCEPTION WHEN undefined_function THEN
	RAISE 'an older library of lww_sink is still loaded' USING ERRCODE = 'object_not_in_prerequisite_state',
		HINT = 'Restart the server, and run this statement again.';
END
$$;
