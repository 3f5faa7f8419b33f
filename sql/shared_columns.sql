-- Two sinks of one table, each of which excludes the other's column, give one row in every order.
CREATE PROCEDURE new_pair(name text, mode text, columns text DEFAULT 'a text, b text') LANGUAGE plpgsql
SET client_min_messages = warning AS $$
BEGIN
	EXECUTE format('CREATE TABLE %I (id int PRIMARY KEY, ver int, %s)', name, columns);
	PERFORM lww.create_sink(name || '_a', name::regclass, version_columns => '{ver}', deleted_when => 'value.deleted',
							mode => mode, exclude => '{b}');
	PERFORM lww.create_sink(name || '_b', name::regclass, version_columns => '{ver}', deleted_when => 'value.deleted',
							mode => mode, exclude => '{a}');
END
$$;
CALL new_pair('pair', 'patch');
CALL new_pair('waiting_pair', 'patch', 'a text NOT NULL, b text');
CALL new_pair('whole_pair', 'upsert', $$a text DEFAULT 'none', b text$$);
CREATE UNIQUE INDEX ON whole_pair (id, a);
SELECT * FROM all_orders('SELECT ver, a, b FROM pair',
	'pair_a {"id":?,"ver":1,"a":"a1"}', 'pair_b {"id":?,"ver":2,"b":"b2"}',
	'pair_a {"id":?,"ver":3,"a":"a3","b":"ignored"}', 'pair_b {"id":?,"ver":4,"b":"b4"}');

-- A delete from either takes the columns of both.
SELECT * FROM all_orders('SELECT ver, a, b FROM pair',
	'pair_b {"id":?,"ver":1,"b":"b1"}', 'pair_a {"id":?,"ver":2,"deleted":true}', 'pair_a {"id":?,"ver":3,"a":"a3"}');

-- What one has written waits aside for a NOT NULL column of the other's.
SELECT * FROM all_orders('SELECT ver, a, b FROM waiting_pair',
	'waiting_pair_a {"id":?,"ver":1,"a":"a1"}', 'waiting_pair_b {"id":?,"ver":2,"deleted":true}',
	'waiting_pair_b {"id":?,"ver":4,"b":"b4"}', 'waiting_pair_a {"id":?,"ver":3,"a":"a3"}');
SELECT * FROM all_orders('SELECT ver, a, b FROM waiting_pair',
	'waiting_pair_a {"id":?,"ver":1,"a":"a1"}', 'waiting_pair_b {"id":?,"ver":2,"deleted":true}', 'waiting_pair_b {"id":?,"ver":4,"b":"b4"}');

-- In mode "upsert" a record is the full state of its own sink's columns.  This table is written by statements.
SELECT * FROM all_orders('SELECT ver, a, b FROM whole_pair',
	'whole_pair_a {"id":?,"ver":1,"a":"a1"}', 'whole_pair_b {"id":?,"ver":2,"b":"b2"}',
	'whole_pair_a {"id":?,"ver":3}', 'whole_pair_b {"id":?,"ver":4,"b":"b4"}');
SELECT * FROM all_orders('SELECT ver, a, b FROM whole_pair',
	'whole_pair_b {"id":?,"ver":1,"b":"b1"}', 'whole_pair_b {"id":?,"ver":2,"deleted":true}',
	'whole_pair_a {"id":?,"ver":3,"a":"a3"}', 'whole_pair_b {"id":?,"ver":4}');

-- A null for a NOT NULL column is bad at once, and does not wait aside to fail another sink's record.
CALL new_pair('strict_pair', 'upsert', $$a text NOT NULL, b text NOT NULL DEFAULT 'b'$$);
SELECT try('strict_pair_b', '{"id":1,"ver":1,"b":null}');

-- A sink that comes later finds its column unwritten, however new the rows are.
SET client_min_messages = warning;
CREATE TABLE late_pair (id int PRIMARY KEY, ver int, a text, b text);
SELECT lww.create_sink('late_pair_a', 'late_pair', version_columns => '{ver}', exclude => '{b}');
SELECT lww.apply('late_pair_a', '{"id":1,"ver":5,"a":"a5"}');
SELECT lww.create_sink('late_pair_b', 'late_pair', version_columns => '{ver}', exclude => '{a}');
SELECT lww.apply('late_pair_a', '{"id":1,"ver":6,"a":"a6"}'), lww.apply('late_pair_b', '{"id":1,"ver":3,"b":"b3"}');

-- The versions of a column outlast its sink.
SELECT lww.drop_sink('late_pair_b');
SELECT lww.apply('late_pair_a', '{"id":1,"ver":9,"a":"a9"}');
SELECT lww.create_sink('late_pair_b', 'late_pair', version_columns => '{ver}', exclude => '{a}');
SELECT lww.apply('late_pair_b', '{"id":1,"ver":2,"b":"b2"}'), lww.apply('late_pair_b', '{"id":1,"ver":4,"b":"b4"}');
TABLE late_pair;

-- A column that all are told to exclude is the user's own again, and needs nothing kept aside.
SELECT lww.alter_sink('late_pair_b', exclude => '{b}'), lww.alter_sink('late_pair_a', exclude => '{b}');
SELECT lww.apply('late_pair_a', '{"id":2,"ver":1,"a":"a1"}');
SELECT count(*) FROM lww.late_pair_tombstones WHERE key_1 = 2;

-- How a tie is settled belongs to the table: by column, once any of its sinks may send a patch.
CREATE TABLE mixed_ties (id int PRIMARY KEY, ver int, a text, b text);
SELECT lww.create_sink('mixed_plain', 'mixed_ties', version_columns => '{ver}');
SELECT lww.create_sink('mixed_cdc', 'mixed_ties', version_columns => '{ver}', envelope => 'debezium');
SELECT * FROM all_orders('SELECT a, b FROM mixed_ties', 'mixed_plain {"id":?,"ver":1,"a":"x","b":"y"}',
	'mixed_cdc ' || replace(change('c', 1, '{"id":"?","ver":1,"a":"y","b":"x"}'), '"?"', '?'));
