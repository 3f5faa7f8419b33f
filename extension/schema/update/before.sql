-- What an update does before it changes any object.

-- A query locks a view before the tables under it, so we do too, or the two could deadlock.
-- LOCK TABLE would take the first view's tables before the second view.
DO $$
DECLARE
	name regclass;
BEGIN
	FOR name IN
		SELECT c.oid FROM pg_class c
		JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = (c.tableoid, c.oid, 'e')
		JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'lww_sink'
		WHERE c.relkind = 'v' ORDER BY c.oid
	LOOP
		EXECUTE format('ALTER VIEW %s SET (security_barrier)', name);
	END LOOP;
END
$$;

-- The library locks this table before it uses any other.
LOCK TABLE lww.sink;

-- Gives a function one more argument, after those that it has.  No DDL does that.  To drop and
-- create the function would lose its privileges, and fail if a user's view or function called it.
-- A stored call stays right, since the planner fills in the arguments that it leaves out.
-- The CREATE OR REPLACE that must follow restores the defaults, and records the dependencies.
CREATE FUNCTION lww.add_argument(routine regproc, name text, type regtype) RETURNS void LANGUAGE sql AS $$
	UPDATE pg_proc SET
		pronargs = pronargs + 1,
		proargtypes = concat_ws(' ', proargtypes, type::oid)::oidvector,
		proargnames = proargnames[:pronargs] || name || proargnames[pronargs + 1:],
		proallargtypes = CASE WHEN proargmodes IS NOT NULL
			THEN proallargtypes[:pronargs] || type::oid || proallargtypes[pronargs + 1:] END,
		proargmodes = CASE WHEN proargmodes IS NOT NULL
			THEN proargmodes[:pronargs] || 'i'::"char" || proargmodes[pronargs + 1:] END,
		pronargdefaults = 0,
		proargdefaults = NULL
	WHERE oid = routine
$$;
