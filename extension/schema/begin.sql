\echo Use CREATE EXTENSION or ALTER EXTENSION to load this file. \quit

-- The start of every script.

-- A script runs as a superuser, so it must find no function that a user has put in the schema lww.
SET LOCAL search_path = pg_catalog, pg_temp;

-- For privileges.sql, which drops it.  Release 0.1's library does not have it.
DO $$
BEGIN
	CREATE FUNCTION lww.set_privileges(relation regclass, privileges aclitem[], but_not aclitem[] DEFAULT '{}')
		RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'lww_set_privileges';
EXCEPTION WHEN undefined_function THEN
	RAISE 'an older library of lww_sink is still loaded' USING ERRCODE = 'object_not_in_prerequisite_state',
		HINT = 'Restart the server, and run this statement again.';
END
$$;
