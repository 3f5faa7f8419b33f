# A delete and the return of its key's partition take turns, so the row goes in either order.

setup
{
	CREATE TABLE t (id int PRIMARY KEY, ver int NOT NULL) PARTITION BY RANGE (id);
	CREATE TABLE away (LIKE t INCLUDING ALL);
	INSERT INTO away VALUES (1, 1);
	DO $$ BEGIN PERFORM lww.create_sink('t', 't', version_columns => ARRAY['ver'], deleted_when => 'value.deleted'); END $$;
}

teardown
{
	DO $$ BEGIN PERFORM lww.drop_sink('t'); END $$;
	DROP TABLE t;
}

session sink
step delete		{ BEGIN; SELECT lww.apply('t', json_build_object('id', 1, 'ver', 2, 'deleted', true)::text); }
step deleted	{ COMMIT; }
step count		{ SELECT count(*) FROM t; }

session admin
step attach		{ BEGIN ISOLATION LEVEL REPEATABLE READ; ALTER TABLE t ATTACH PARTITION away FOR VALUES FROM (0) TO (10); }
step attached	{ COMMIT; }

permutation delete attach deleted attached count
permutation attach delete attached deleted count
