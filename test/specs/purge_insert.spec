# A purge swaps a tombstone for a horizon.  A late insert must meet one of the two.

setup
{
	CREATE TABLE t (id int PRIMARY KEY, ver int, v text);
	DO $$ BEGIN
		PERFORM lww.create_sink('t', 't', version_columns => ARRAY['ver'], deleted_when => 'value.deleted',
								global_versions => true);
		PERFORM lww.apply('t', jsonb_build_object('id', 1, 'ver', 7, 'deleted', true));
	END $$;
}
teardown
{
	SET client_min_messages = warning;
	DO $$ BEGIN PERFORM lww.drop_sink('t', force => true); END $$;
	DROP TABLE t;
}

session purger
setup { BEGIN; }
step purge { SELECT key, version FROM lww.purge_tombstones('t', '0'); }
step purge_commit { COMMIT; }
step purge_abort { ROLLBACK; }

session inserter
setup { BEGIN; }
step insert_5 { SELECT lww.apply('t', jsonb_build_object('id', 1, 'ver', 5)); }
step insert_9 { SELECT lww.apply('t', jsonb_build_object('id', 1, 'ver', 9)); }
step insert_commit { COMMIT; }

session observer
step show
{
	SELECT (SELECT array_agg(t) FROM t) AS rows, horizon, (SELECT array_agg(kind) FROM lww.parked) AS parked
	FROM lww.sinks;
}

permutation purge insert_5 purge_commit insert_commit show
permutation purge insert_5 purge_abort insert_commit show
permutation insert_5 purge insert_commit purge_commit show

# A newer insert lands either way.  If it is first, it leaves nothing to purge.
permutation purge insert_9 purge_commit insert_commit show
permutation insert_9 purge insert_commit purge_commit show
