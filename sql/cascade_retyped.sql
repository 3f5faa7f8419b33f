\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
SET client_min_messages = warning;
CALL new_sink('clocks');
CREATE TABLE chimes (id int PRIMARY KEY, ver timestamp, clock int REFERENCES clocks ON DELETE CASCADE, at timestamp, strokes numeric);
SELECT lww.create_sink('chimes', 'chimes', version_columns => '{ver}');
SELECT lww.apply('clocks', json_build_object('id', id, 'ver', 1)::text),
	   lww.apply('chimes', json_build_object('id', id, 'ver', '2024-01-01 11:00', 'clock', id, 'at', '2024-01-01 12:00', 'strokes', 11.6)::text)
FROM generate_series(1, 2) id;
SELECT lww.apply('clocks', '{"id":1,"ver":2,"deleted":true}');

-- A row that waits for its parent is converted just as one in the table is, in the session's time zone.
SET TimeZone = 'Asia/Tokyo';
SET DateStyle = ISO;
ALTER TABLE chimes ALTER ver TYPE timestamptz, ALTER at TYPE timestamptz, ALTER strokes TYPE int;
SELECT lww.apply('clocks', '{"id":1,"ver":3}');
SELECT * FROM lww.retry('chimes');
SELECT id, ver, at, strokes FROM chimes ORDER BY id;

-- If it cannot be, the statement fails as it would for that one.
SELECT lww.apply('chimes', '{"id":1,"ver":"2024-01-02T00:00:00Z","clock":1,"strokes":100000}');
SELECT lww.apply('clocks', '{"id":1,"ver":4,"deleted":true}');
ALTER TABLE chimes ALTER strokes TYPE smallint;
SELECT lww.discard(sink, ARRAY[id]) FROM lww.parked WHERE sink = 'chimes';
ALTER TABLE chimes ALTER strokes TYPE smallint;
