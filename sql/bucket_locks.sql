-- A batch that needs every bucket takes one lock for them all, so a transaction can write many tables.
CALL new_sink('bucketed');
CREATE VIEW bucket_locks AS
SELECT CASE objid WHEN 64 THEN 'all buckets' ELSE 'one bucket' END AS lock, mode, count(*) FROM pg_locks
WHERE locktype = 'advisory' AND objsubid = 19544 AND pid = pg_backend_pid() GROUP BY 1, 2 ORDER BY 1, 2;

BEGIN;
SELECT * FROM lww.apply_batch('bucketed', records(VARIADIC ARRAY(
	SELECT json_build_object('id', n, 'ver', 1)::text FROM generate_series(1, 2000) n)));
SELECT lww.apply('bucketed', '{"id":1,"ver":2}');
TABLE bucket_locks;
COMMIT;

-- One record takes only its own bucket, and keeps out no one but a writer that needs them all.
BEGIN;
SELECT lww.apply('bucketed', '{"id":1,"ver":3}');
TABLE bucket_locks;
COMMIT;
