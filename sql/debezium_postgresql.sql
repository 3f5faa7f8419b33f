-- From PostgreSQL the version is: epoch, the last commit's LSN, 0 for the first snapshot, the change's LSN.
CALL new_debezium_sink('from_pg');

-- A transaction that was open during the snapshot has a lower LSN than it, and still wins.
SELECT lww.apply('from_pg', envelope('r', '{"connector":"postgresql","sequence":"[null,\"500\"]"}', '{"id":1,"v":"snapshot"}'));
TABLE from_pg;
SELECT lww.apply('from_pg', envelope('u', '{"connector":"postgresql","sequence":"[null,\"400\"]"}', '{"id":1,"v":"straddles"}'));

-- An insert that waited for a delete was logged before it, but committed after it.
SELECT lww.apply('from_pg', envelope('c', '{"connector":"postgresql","sequence":"[\"1000\",\"700\"]"}', '{"id":2,"v":"waited"}'));
SELECT lww.apply('from_pg', envelope('d', '{"connector":"postgresql","sequence":"[\"600\",\"900\"]"}', '{"id":2}'));

-- An incremental snapshot has the stream's position: above what came before, below what follows.
SELECT lww.apply('from_pg', change('u', 1100, '{"id":3,"v":"before"}'));
SELECT lww.apply('from_pg', change('r', 1200, '{"id":3,"v":"incremental"}'));
SELECT lww.apply('from_pg', change('u', 1150, '{"id":3,"v":"late"}'));

-- Flattened records give the same version, from fields or from headers.
SELECT lww.apply('from_pg', '{"id":4,"v":"fields","__deleted":"false","__op":"r","__source_sequence":"[null,\"500\"]"}');
SELECT lww.apply('from_pg', '{"id":5,"v":"headers"}', headers => '{"__op":"c","__source_sequence":"[\"1300\",\"1400\"]"}');
SELECT * FROM from_pg ORDER BY id;

-- Their deletes are rewritten rows, or nulls with headers.
SELECT lww.apply('from_pg', '{"id":4,"v":"","__deleted":"true","__op":"d","__source_sequence":"[\"1500\",\"1600\"]"}');
SELECT lww.apply('from_pg', NULL::text, '{"id":5}', '{"__op":"d","__source_sequence":"[\"1500\",\"1700\"]"}');
SELECT key, version FROM lww.tombstones('from_pg') ORDER BY key;
