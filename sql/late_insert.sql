-- The insert of a row arrives after its update.
CALL new_sink('late');
SELECT lww.apply('late', '{"id":1,"ver":2,"v":"shipped"}');
SELECT lww.apply('late', '{"id":1,"ver":1,"v":"placed"}');
TABLE late;

-- Versions compare within a key: 400 is not late for key 3 because key 2 has reached 500.
SELECT lww.apply('late', '{"id":2,"ver":500}'), lww.apply('late', '{"id":3,"ver":400}');

-- A row that was there before the sink has no version, and loses to any record.
INSERT INTO late VALUES (4, NULL, 'from before'), (5, NULL, 'from before');
SELECT lww.apply('late', '{"id":4,"ver":-1,"v":"first record"}'),
	   lww.apply('late', '{"id":5,"ver":-1,"deleted":true}');
SELECT * FROM late ORDER BY id;
