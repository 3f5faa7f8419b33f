# A floor that deletes rows, and an erasure, leave no row that was being inserted meanwhile.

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

session remover
setup { BEGIN; }
step floor { SELECT lww.set_floor('t', '7', delete_rows => true); }
step erase { SELECT lww.forget('t', '1', block => true); }
step remove_commit { COMMIT; }

session inserter
setup { BEGIN; }
step insert_5 { SELECT lww.apply('t', jsonb_build_object('id', 1, 'ver', 5)); }
step insert_commit { COMMIT; }

session observer
step show { SELECT count(*) AS rows FROM t; }

permutation insert_5 floor insert_commit remove_commit show
permutation floor insert_5 remove_commit insert_commit show
permutation insert_5 erase insert_commit remove_commit show
permutation erase insert_5 remove_commit insert_commit show
