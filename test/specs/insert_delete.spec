# The race: an insert and a delete of a key that has neither row nor tombstone touch no common
# tuple.  The second must wait all the same, and then see what the first has committed.

setup
{
	CREATE TABLE t (id int PRIMARY KEY, ver int, v text);
	DO $$ BEGIN
		PERFORM lww.create_sink('t', 't', version_columns => ARRAY['ver'], deleted_when => 'value.deleted',
								global_versions => true);
	END $$;
}
teardown
{
	SET client_min_messages = warning;
	DO $$ BEGIN PERFORM lww.drop_sink('t'); END $$;
	DROP TABLE t;
}

session inserter
setup { BEGIN; }
step insert_5 { SELECT lww.apply('t', jsonb_build_object('id', 1, 'ver', 5)); }
step insert_9 { SELECT lww.apply('t', jsonb_build_object('id', 1, 'ver', 9)); }
step insert_commit { COMMIT; }
step insert_abort { ROLLBACK; }

session deleter
setup { BEGIN; }
step delete_7 { SELECT lww.apply('t', jsonb_build_object('id', 1, 'ver', 7, 'deleted', true)); }
step delete_commit { COMMIT; }
step delete_abort { ROLLBACK; }

session observer
step show { SELECT (SELECT array_agg(t) FROM t) AS rows, (SELECT array_agg(version) FROM lww.tombstones('t')) AS tombstones; }

# The delete is newer: only its tombstone is left.
permutation insert_5 delete_7 insert_commit delete_commit show
permutation delete_7 insert_5 delete_commit insert_commit show

# The insert is newer: only its row is left.
permutation insert_9 delete_7 insert_commit delete_commit show
permutation delete_7 insert_9 delete_commit insert_commit show

# A winner that aborts blocks nothing.
permutation insert_9 delete_7 insert_abort delete_commit show
permutation delete_7 insert_5 delete_abort insert_commit show

# A winner that waits and then aborts takes nothing away.
permutation insert_5 delete_7 insert_commit delete_abort show
permutation delete_7 insert_9 delete_commit insert_abort show
