# A user's own write takes no bucket.  The sink waits for the row, and decides again on what is
# there then.  A second unique index makes the sink write by statements instead of directly.

setup
{
	CREATE TABLE t (id int PRIMARY KEY, ver int, v text);
	DO $$ BEGIN
		PERFORM lww.create_sink('t', 't', version_columns => ARRAY['ver'], deleted_when => 'value.deleted',
								global_versions => true);
		PERFORM lww.apply('t', jsonb_build_object('id', 1, 'ver', 1, 'v', 'first'));
	END $$;
}
teardown
{
	SET client_min_messages = warning;
	DO $$ BEGIN PERFORM lww.drop_sink('t'); END $$;
	DROP TABLE t;
}

session owner
setup { BEGIN; }
step raise_to_9 { UPDATE t SET ver = 9, v = 'user'; }
step touch { UPDATE t SET v = 'user'; }
step remove { DELETE FROM t; }
step user_commit { COMMIT; }
step user_abort { ROLLBACK; }

session sink
setup { BEGIN; }
step update_5 { SELECT lww.apply('t', jsonb_build_object('id', 1, 'ver', 5, 'v', 'sink')); }
step delete_5 { SELECT lww.apply('t', jsonb_build_object('id', 1, 'ver', 5, 'deleted', true)); }
step sink_commit { COMMIT; }

session observer
step by_statements { CREATE UNIQUE INDEX ON t (v); }
step show { SELECT (SELECT array_agg(t) FROM t) AS rows, (SELECT array_agg(version) FROM lww.tombstones('t')) AS tombstones; }

permutation raise_to_9 update_5 user_commit sink_commit show
permutation raise_to_9 delete_5 user_commit sink_commit show
permutation raise_to_9 update_5 user_abort sink_commit show
permutation touch update_5 user_commit sink_commit show
permutation touch delete_5 user_commit sink_commit show
permutation remove update_5 user_commit sink_commit show
permutation update_5 touch sink_commit user_commit show

permutation by_statements raise_to_9 update_5 user_commit sink_commit show
permutation by_statements raise_to_9 delete_5 user_commit sink_commit show
permutation by_statements raise_to_9 update_5 user_abort sink_commit show
permutation by_statements touch update_5 user_commit sink_commit show
permutation by_statements touch delete_5 user_commit sink_commit show
permutation by_statements remove update_5 user_commit sink_commit show
permutation by_statements update_5 touch sink_commit user_commit show
