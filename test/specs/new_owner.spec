# A call that waits for a sink is judged by the owner that the sink has once the wait is over.

setup
{
	CREATE ROLE regress_lww_old;
	CREATE TABLE t (id int PRIMARY KEY, ver int NOT NULL);
	ALTER TABLE t OWNER TO regress_lww_old;
	SELECT lww.create_sink('t', 't', version_columns => ARRAY['ver']);
	SELECT lww.alter_sink('t', owner => 'regress_lww_old');
}

teardown
{
	SELECT lww.drop_sink('t');
	DROP TABLE t;
	DROP OWNED BY regress_lww_old;
	DROP ROLE regress_lww_old;
}

session admin
step take_over	{ BEGIN; SELECT lww.alter_sink('t', owner => quote_ident(current_user)::regrole); }
step commit	{ COMMIT; }

session old
setup		{ SET ROLE regress_lww_old; }
step drop	{ SELECT lww.drop_sink('t'); }
teardown	{ RESET ROLE; }

permutation take_over drop commit
