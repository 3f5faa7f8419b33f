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
CALL new_pair('needy', 'patch', 'a text NOT NULL, b text');
CALL new_pair('whole_pair', 'upsert', $$a text DEFAULT 'none', b text$$);
CREATE UNIQUE INDEX ON whole_pair (id, a);
SELECT * FROM all_orders('SELECT ver, a, b FROM pair',
	'pair_a {"id":?,"ver":1,"a":"a1"}', 'pair_b {"id":?,"ver":2,"b":"b2"}',
	'pair_a {"id":?,"ver":3,"a":"a3","b":"ignored"}', 'pair_b {"id":?,"ver":4,"b":"b4"}');

-- A delete from either takes the columns of both.
SELECT * FROM all_orders('SELECT ver, a, b FROM pair',
	'pair_b {"id":?,"ver":1,"b":"b1"}', 'pair_a {"id":?,"ver":2,"deleted":true}', 'pair_a {"id":?,"ver":3,"a":"a3"}');

-- What one has written waits aside for a NOT NULL column of the other's.
SELECT * FROM all_orders('SELECT ver, a, b FROM needy',
	'needy_a {"id":?,"ver":1,"a":"a1"}', 'needy_b {"id":?,"ver":2,"deleted":true}',
	'needy_b {"id":?,"ver":4,"b":"b4"}', 'needy_a {"id":?,"ver":3,"a":"a3"}');
SELECT * FROM all_orders('SELECT ver, a, b FROM needy',
	'needy_a {"id":?,"ver":1,"a":"a1"}', 'needy_b {"id":?,"ver":2,"deleted":true}', 'needy_b {"id":?,"ver":4,"b":"b4"}');

-- In mode "upsert" a record is the full state of its own sink's columns.  This table is written by statements.
SELECT * FROM all_orders('SELECT ver, a, b FROM whole_pair',
	'whole_pair_a {"id":?,"ver":1,"a":"a1"}', 'whole_pair_b {"id":?,"ver":2,"b":"b2"}',
	'whole_pair_a {"id":?,"ver":3}', 'whole_pair_b {"id":?,"ver":4,"b":"b4"}');
SELECT * FROM all_orders('SELECT ver, a, b FROM whole_pair',
	'whole_pair_b {"id":?,"ver":1,"b":"b1"}', 'whole_pair_b {"id":?,"ver":2,"deleted":true}',
	'whole_pair_a {"id":?,"ver":3,"a":"a3"}', 'whole_pair_b {"id":?,"ver":4}');
