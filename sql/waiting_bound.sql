\pset format unaligned
\pset tuples_only on
-- max_buffered bounds the records that wait.  A call that would pass it is refused whole, with an error that says to try again.
CREATE TABLE crowded (id int PRIMARY KEY, ver bigint, parent int REFERENCES crowded);
SET client_min_messages = warning;
SELECT lww.create_sink('crowded', 'crowded', version_columns => '{ver}', max_buffered => 2);
RESET client_min_messages;
CREATE FUNCTION crowd(id int, parent int) RETURNS text LANGUAGE sql RETURN json_build_object('id', id, 'ver', 1, 'parent', parent)::text;
SELECT * FROM lww.apply_batch('crowded', records(crowd(1, 9), crowd(2, 9)));
SELECT * FROM lww.apply_batch('crowded', records(crowd(3, NULL), crowd(4, 9)));
\echo :LAST_ERROR_SQLSTATE
SELECT count(*), (SELECT count(*) FROM crowded) FROM lww.parked WHERE sink = 'crowded';

-- One that waits already takes no more room, a bad one takes none, and what they wait for gets in.
SELECT * FROM lww.apply_batch('crowded', records(crowd(1, 9), '{"id":5}', crowd(9, NULL)));
SELECT * FROM lww.retry('crowded');
SELECT lww.apply('crowded', crowd(6, 8));
