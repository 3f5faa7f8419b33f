-- A history of one key, with two deletes and a tie.  Each of its 720 orders gets a key of its own.
CREATE TABLE history (step int, fields jsonb);
INSERT INTO history VALUES
	(1, '{"ver":1,"v":"a"}'), (2, '{"ver":2,"deleted":true}'), (3, '{"ver":3,"v":"b"}'),
	(4, '{"ver":3,"deleted":true}'), (5, '{"ver":4,"v":"c"}'), (6, '{"ver":4,"v":"d"}');

CREATE FUNCTION orders_of(length int) RETURNS TABLE (id bigint, place bigint, value text) LANGUAGE sql AS $$
	WITH RECURSIVE orders(steps) AS (
		SELECT '{}'::int[]
		UNION ALL
		SELECT steps || step FROM orders, generate_series(1, length) step WHERE step <> ALL (steps))
	SELECT id, place, (fields || jsonb_build_object('id', id))::text
	FROM (SELECT row_number() OVER (ORDER BY steps) id, steps FROM orders WHERE cardinality(steps) = length) whole,
		 unnest(steps) WITH ORDINALITY taken(step, place) JOIN history USING (step)
	ORDER BY place, id
$$;

-- One at a time, every order ends in the same row.
CALL new_sink('singly');
SELECT outcome, count(*) FROM (SELECT lww.apply('singly', value) outcome FROM orders_of(6)) applied
GROUP BY 1 ORDER BY 1;
SELECT ver, v, count(*) FROM singly GROUP BY 1, 2;

-- As one batch the outcomes are the same, and so is the table.
CALL new_sink('at_once');
SELECT * FROM lww.apply_batch('at_once', records(VARIADIC ARRAY(SELECT value FROM orders_of(6)))) ORDER BY 1;
SELECT ver, v, count(*) FROM at_once GROUP BY 1, 2;

-- A second unique index has the table written by SQL statements.  Nothing else differs.
CALL new_sink('by_sql');
CREATE UNIQUE INDEX ON by_sql (id, v);
SELECT * FROM lww.apply_batch('by_sql', records(VARIADIC ARRAY(SELECT value FROM orders_of(6)))) ORDER BY 1;
SELECT ver, v, count(*) FROM by_sql GROUP BY 1, 2;

-- Cut short at the second delete, every order ends in the same tombstone.
CALL new_sink('cut_short');
SELECT sum(count) FROM lww.apply_batch('cut_short', records(VARIADIC ARRAY(SELECT value FROM orders_of(4))));
SELECT (SELECT count(*) FROM cut_short) AS rows, version, count(*) FROM lww.tombstones('cut_short') GROUP BY 2;
