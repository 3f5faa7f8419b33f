# Two inserts of one key, spelt in two ways.  The second is decided by the rule, and does not
# fail on the unique index.

setup
{
	CREATE TABLE t (id numeric PRIMARY KEY, ver int, v text);
	DO $$ BEGIN
		PERFORM lww.create_sink('t', 't', version_columns => ARRAY['ver'], deleted_when => 'value.deleted',
								global_versions => true);
	END $$;
}
teardown
{
	SET client_min_messages = warning;
	DO $$ BEGIN PERFORM lww.drop_sink('t', force => true); END $$;
	DROP TABLE t;
}

session older
setup { BEGIN; }
step older { SELECT lww.apply('t', jsonb_build_object('id', 1.0, 'ver', 5, 'v', 'a')); }
step older_commit { COMMIT; }

session newer
setup { BEGIN; }
step newer { SELECT lww.apply('t', jsonb_build_object('id', 1.00, 'ver', 7, 'v', 'b')); }
step tied { SELECT lww.apply('t', jsonb_build_object('id', 1.0, 'ver', 5, 'v', 'b')); }
step newer_commit { COMMIT; }
step newer_abort { ROLLBACK; }

session observer
step show { SELECT (SELECT array_agg(t) FROM t) AS rows, (SELECT array_agg(version) FROM lww.tombstones('t')) AS tombstones; }

permutation older newer older_commit newer_commit show
permutation newer older newer_commit older_commit show
permutation newer older newer_abort older_commit show

# A tie has one winner, whichever came first.
permutation older tied older_commit newer_commit show
permutation tied older newer_commit older_commit show
