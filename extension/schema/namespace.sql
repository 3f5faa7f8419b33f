-- The schema "lww", which holds all that follows and the tombstone tables.

-- Whoever owns the schema could replace what we put in it.
DO $$
BEGIN
	IF NOT (SELECT rolsuper FROM pg_namespace n JOIN pg_roles r ON r.oid = nspowner WHERE nspname = 'lww') THEN
		RAISE 'schema "lww" already exists, and its owner is not a superuser'
			USING ERRCODE = 'insufficient_privilege', HINT = 'Drop the schema, or change its owner.';
	END IF;
END
$$;
GRANT USAGE ON SCHEMA lww TO PUBLIC;
COMMENT ON SCHEMA lww IS 'the objects of lww_sink, and the tombstones of its tables';
