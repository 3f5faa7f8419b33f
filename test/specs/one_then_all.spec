# A transaction that has written one key goes on to need every bucket, while another waits for that key.
# Neither deadlocks.

setup
{
	CREATE TABLE t (id int PRIMARY KEY, ver bigint);
	DO $$ BEGIN PERFORM lww.create_sink('t', 't', version_columns => ARRAY['ver']); END $$;
}

teardown
{
	DO $$ BEGIN PERFORM lww.drop_sink('t'); END $$;
	DROP TABLE t;
}

session first
step write_one	{ BEGIN; SELECT lww.apply('t', jsonb_build_object('id', 1, 'ver', 1)); }
step need_all	{ SELECT lww.forget('t', '2'); }
step finish		{ COMMIT; }

session second
step same_key	{ SELECT lww.apply('t', jsonb_build_object('id', 1, 'ver', 2)); }

permutation write_one same_key need_all finish
