-- Each chunk is a transaction, so an error keeps the earlier ones, and a repeat finishes the job.
CALL new_sink('chunked');
ALTER TABLE chunked ADD CONSTRAINT small CHECK (id <> 25000);
CALL lww.backfill('chunked', 'SELECT id, 1 AS ver FROM generate_series(1, 30000) id');
SELECT count(*), count(DISTINCT xmin::text) AS transactions FROM chunked;
ALTER TABLE chunked DROP CONSTRAINT small;
CALL lww.backfill('chunked', 'SELECT id, 1 AS ver FROM generate_series(1, 30000) id');

-- The query does not see what the backfill writes.
DO $$ BEGIN CALL lww.backfill('chunked', 'SELECT id + 15000 AS id, ver + 1 AS ver FROM chunked'); END $$;
SELECT ver, min(id), max(id), count(*) FROM chunked GROUP BY ver ORDER BY ver;

-- Within a transaction, or a block that catches errors, it commits nothing.
TRUNCATE chunked;
BEGIN;
CALL lww.backfill('chunked', 'SELECT id, 1 AS ver FROM generate_series(1, 10001) id');
ROLLBACK;
DO $$
BEGIN
	CALL lww.backfill('chunked', 'SELECT id, 1 AS ver FROM generate_series(1, 10001) id');
	RAISE 'undo';
EXCEPTION WHEN raise_exception THEN
END
$$;
SELECT count(*) FROM chunked;

-- A chunk is bounded in bytes too, by the size of its values in memory: here 30 MB, far less on disk.
CREATE TABLE bulky AS SELECT id, 1 AS ver, repeat('x', 100000) AS v FROM generate_series(1, 300) id;
CALL lww.backfill('chunked', 'TABLE bulky');
SELECT sum(length(v)), count(DISTINCT xmin::text) > 1 AS in_several_chunks FROM chunked;
DROP TABLE bulky;
