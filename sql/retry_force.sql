CALL new_sink('forced');
SELECT lww.alter_sink('forced', global_versions => true);
SELECT lww.apply('forced', '{"id":1,"ver":10,"deleted":true}');
SELECT key FROM lww.purge_tombstones('forced', '0');
SELECT lww.apply('forced', '{"id":3,"ver":8,"deleted":true}'), lww.set_floor('forced', '2');
SELECT * FROM lww.apply_batch('forced', records(
	'{"id":1,"ver":5}', '{"id":2,"ver":5}', '{"id":3,"ver":5}', '{"id":4,"ver":3}', 'bad'));

-- A plain retry changes nothing.
SELECT * FROM lww.retry('forced');
SELECT kind, attempts, count(*) FROM lww.parked WHERE sink = 'forced' GROUP BY 1, 2 ORDER BY 1;

-- force sets the horizon aside for the records that are named.  It yields to a tombstone and to the floor.
SELECT lww.set_floor('forced', '3');
SELECT * FROM lww.retry('forced', ARRAY(SELECT id FROM lww.parked WHERE value <> '{"id":1,"ver":5}'), force => true);
TABLE forced;
SELECT kind, convert_from(value, 'UTF8') AS value FROM lww.parked WHERE sink = 'forced' ORDER BY id;

-- The horizon itself stays.
SELECT lww.apply('forced', '{"id":5,"ver":5}');
SELECT lww.drop_sink('forced', force => true);
