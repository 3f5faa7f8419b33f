-- The end of every script: our relations get the privileges that we give them, and none from
-- ALTER DEFAULT PRIVILEGES.  Functions and types keep theirs, since each function checks its caller.
--
-- A GRANT or REVOKE in a script records the relation's whole list of privileges as its initial
-- one, and pg_dump writes only what differs from that.  So what users have granted must be out
-- of the list at our last GRANT, and come back by set_privileges, which records nothing.

-- Tables and sequences are for their owners alone.
SELECT lww.set_privileges(oid::regclass, NULL::aclitem[], '{}'::aclitem[]) FROM pg_class
WHERE relkind IN ('r', 'S') AND (relnamespace = 'lww'::regnamespace OR oid IN (SELECT tombstones FROM lww.target));

-- Everyone may read the views, unless a user has said otherwise since an earlier script.
DO $$
DECLARE
	v record;
BEGIN
	FOR v IN
		SELECT c.oid::regclass AS name, c.relowner, c.relacl, i.initprivs
		FROM pg_class c
		JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = (c.tableoid, c.oid, 'e')
		JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'lww_sink'
		LEFT JOIN pg_init_privs i ON (i.classoid, i.objoid, i.objsubid) = (c.tableoid, c.oid, 0)
		WHERE c.relkind = 'v'
	LOOP
		PERFORM lww.set_privileges(v.name, NULL::aclitem[], '{}'::aclitem[]);
		EXECUTE format('GRANT SELECT ON %s TO PUBLIC', v.name);
		-- A view without initial privileges is new, so no user has granted anything on it.
		CONTINUE WHEN v.initprivs IS NULL;
		-- An initial privilege that we did not give came from default privileges.
		PERFORM lww.set_privileges(v.name, v.relacl, ARRAY(
			SELECT makeaclitem(grantee, v.relowner, privilege_type, true) FROM aclexplode(v.initprivs)
			WHERE grantee <> grantor AND (grantee, privilege_type) <> (0, 'SELECT')));
	END LOOP;
END
$$;

DROP FUNCTION lww.set_privileges;
