\pset format unaligned
\pset tuples_only on
CALL new_sink('sized');
SELECT parked_bytes, tombstone_bytes < 32768 FROM lww.status WHERE sink = 'sized';

-- lww.status shows the room that tombstones and parked records take.
SELECT * FROM lww.apply_batch('sized', records(VARIADIC ARRAY(
	SELECT json_build_object('id', n, 'ver', 1, 'deleted', true)::text FROM generate_series(1, 2000) n) || repeat('?', 100)));
SELECT parked_bytes, tombstone_bytes > 100000 FROM lww.status WHERE sink = 'sized';
SELECT lww.drop_sink('sized', force => true);
