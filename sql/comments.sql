-- Every object of the extension has a comment, but for the row and array types that come with others.
SELECT pg_describe_object(classid, objid, 0) AS uncommented
FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
WHERE deptype = 'e' AND extname = 'lww_sink' AND obj_description(objid, classid::regclass::name) IS NULL
	AND objid NOT IN (SELECT t.oid FROM pg_type t LEFT JOIN pg_class c ON c.oid = typrelid WHERE typelem <> 0 OR relkind <> 'c');

-- alter_sink takes create_sink's arguments, and lww.sinks shows each of them.
WITH arguments AS (SELECT proname, unnest(proargnames) AS name FROM pg_proc WHERE proname IN ('create_sink', 'alter_sink'))
SELECT name, string_agg(proname, ', ') AS only_in FROM arguments GROUP BY name
HAVING count(*) < 2 OR name NOT IN (SELECT attname FROM pg_attribute WHERE attrelid = 'lww.sinks'::regclass);
