-- Rows that break a constraint are found before the batch is written, so the others are written once.
CREATE TABLE screened (id int PRIMARY KEY, ver bigint, v text NOT NULL CHECK (v <> 'bad'));
SELECT lww.create_sink('screened', 'screened', version_columns => '{ver}');
INSERT INTO screened VALUES (50, 9, 'newer');

-- The bad record for key 50 is stale, and so of no concern.
SELECT * FROM lww.apply_batch('screened', records(VARIADIC ARRAY(
	SELECT json_build_object('id', n, 'ver', 1, 'v', CASE n % 100 WHEN 50 THEN 'bad' WHEN 0 THEN NULL ELSE 'ok' END)::text
	FROM generate_series(1, 1000) n)));
SELECT sqlstate, count(*), min(convert_from(value, 'UTF8')) FROM lww.parked WHERE sink = 'screened' GROUP BY 1 ORDER BY 1;
SELECT count(*) AS rows, count(DISTINCT xmin::text) AS subtransactions FROM screened WHERE v = 'ok';

-- Each one that is found leaves no memory behind.  The last record looks, as it is checked.
CREATE FUNCTION memory_is_modest() RETURNS boolean LANGUAGE sql
RETURN (SELECT sum(total_bytes) < 32e6 FROM pg_backend_memory_contexts);
ALTER TABLE screened ADD CHECK (CASE v WHEN 'last' THEN memory_is_modest() END);
SELECT * FROM lww.apply_batch('screened', records(VARIADIC ARRAY(
	SELECT json_build_object('id', n, 'ver', 2, 'v', CASE n WHEN 4000 THEN 'last' ELSE 'bad' END)::text
	FROM generate_series(2001, 4000) n)));
