\pset format unaligned
\pset tuples_only on
CALL new_debezium_sink('unfloored');
SELECT lww.apply('unfloored', change('c', 5, '{"id":1}', 1500000000000));

-- A floor in an epoch that does not exist is above every record.  So is one that leaves its epoch out.
SELECT lww.set_floor('unfloored', '{"_version": [1]}', delete_rows => true);
\set VERBOSITY terse
SELECT lww.set_floor('unfloored', '{"_version": [5, 1, 5]}');

-- Nor is any of these a position.
SELECT lww.set_floor('unfloored', '{"_version": [null]}', delete_rows => true);
SELECT lww.set_floor('unfloored', '{"_version": [0, -1]}');
SELECT lww.set_floor('unfloored', '{"_version": []}');
SELECT lww.set_floor('unfloored', '{"_version": [0, 9, 1, 9, 1]}', delete_rows => true);
\set VERBOSITY default

-- A position will do, and so will the start of one.
SELECT lww.set_floor('unfloored', '{"_version": [0, 4, 1, 4]}', delete_rows => true);
SELECT lww.new_epoch('unfloored', '2020-01-01 00:00+00');
SELECT lww.set_floor('unfloored', '{"_version": [1]}', delete_rows => true);

-- A time is refused if no record could have it yet.
CREATE TABLE undated (id int PRIMARY KEY, at timestamptz);
SELECT lww.create_sink('undated', 'undated', version_columns => '{at}');
SELECT lww.set_floor('undated', to_jsonb(now() + '1 hour'));
SELECT lww.set_floor('undated', '"2999-01-01"', delete_rows => true);
SELECT lww.alter_sink('undated', max_future => '0');
SELECT lww.set_floor('undated', '"2999-01-01"', delete_rows => true);
