-- An index scan that meets dead tuples notes them in a buffer, which must last from probe to probe.
CALL new_sink('churned');
ALTER TABLE churned SET (autovacuum_enabled = off);
ALTER TABLE lww.churned_tombstones SET (autovacuum_enabled = off);
CREATE FUNCTION churn(ver int, deleted boolean) RETURNS TABLE (outcome text, count bigint) LANGUAGE sql AS $$
	SELECT * FROM lww.apply_batch('churned', records(VARIADIC ARRAY(
		SELECT jsonb_build_object('id', id, 'ver', ver, 'v', repeat(ver::text, id % 300), 'deleted', deleted)::text
		FROM generate_series(1, 2000) id)))
$$;

-- Each round leaves a dead row or a dead tombstone for every key, which the next one meets.
SELECT * FROM churn(1, false);
SELECT * FROM churn(2, true);
SELECT * FROM churn(3, false);
SELECT * FROM churn(4, true);
SELECT * FROM churn(3, false);
SELECT * FROM churn(5, false);
SELECT * FROM churn(6, false);
SELECT count(*) AS right_rows FROM churned WHERE ver = 6 AND v = repeat('6', id % 300);
SELECT count(*) AS tombstones FROM lww.tombstones('churned');
