-- Each object of the extension, and each relation in its schema, with all that defines it.
WITH objects (classid, objid) AS (
	SELECT classid, objid FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
	WHERE deptype = 'e' AND extname = 'lww_sink'
	UNION SELECT tableoid, oid FROM pg_class WHERE relnamespace = 'lww'::regnamespace
), privileges (classid, objid, kind, acl) AS (
	SELECT tableoid, oid, 'has', relacl FROM pg_class
	UNION ALL SELECT 'pg_class'::regclass, attrelid, 'has on ' || attname, attacl FROM pg_attribute
	UNION ALL SELECT tableoid, oid, 'has', proacl FROM pg_proc
	UNION ALL SELECT tableoid, oid, 'has', typacl FROM pg_type
	UNION ALL SELECT tableoid, oid, 'has', fdwacl FROM pg_foreign_data_wrapper
	UNION ALL SELECT classoid, objoid, 'had at first', initprivs FROM pg_init_privs
)
SELECT pg_describe_object(classid, objid, 0), jsonb_strip_nulls(jsonb_build_object(
	'comment', obj_description(objid, classid::regclass::name),
	'privileges', ARRAY(SELECT kind || ' ' || item::text FROM privileges p, unnest(acl) item
						WHERE (p.classid, p.objid) = (o.classid, o.objid) ORDER BY 1),
	'function', (SELECT pg_get_functiondef(oid) FROM pg_proc WHERE oid = objid),
	'event trigger', (SELECT (evtevent, evtfoid::regproc, evtenabled, evttags)::text FROM pg_event_trigger WHERE oid = objid),
	'relation', (SELECT (relowner::regrole, reloptions, reltoastrelid <> 0, pg_get_viewdef(oid), pg_get_indexdef(oid))::text
				 FROM pg_class WHERE oid = objid),
	'columns', ARRAY(SELECT (attname, format_type(atttypid, atttypmod), attcollation::regcollation, attnotnull,
							 pg_get_expr(adbin, adrelid))::text
					 FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
					 WHERE attrelid = objid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
	'constraints', ARRAY(SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = objid ORDER BY 1),
	'is dumped', (SELECT objid = ANY (extconfig) FROM pg_extension WHERE extname = 'lww_sink')))
FROM objects o;
