\pset format unaligned
\pset tuples_only on
-- A batch of deltas gives what they give one by one, wherever a bad record cuts it.
CREATE FUNCTION either_way(name text, VARIADIC items text[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	results text[];
	result text;
BEGIN
	FOR singly IN 0..1 LOOP
		BEGIN
			IF singly = 1 THEN
				PERFORM lww.apply_batch(name, records(item)) FROM unnest(items) item;
			ELSE
				PERFORM lww.apply_batch(name, records(VARIADIC items));
			END IF;
			EXECUTE format($q$SELECT concat_ws('; ', (SELECT string_agg(t::text, ' ' ORDER BY id) FROM %I t),
				(SELECT string_agg(kind || ' ' || d, ', ' ORDER BY kind, d) FROM (
					SELECT kind, value FROM lww.parked WHERE sink = $1 UNION ALL
					SELECT 'buffered', value FROM lww.buffered WHERE sink = $1) kept,
				 LATERAL (SELECT convert_from(value, 'UTF8')::jsonb) j (j),
				 format('(%%s,%%s,%%s)', j -> 'id', j -> 'seq', j -> 'balance') d))$q$, name) INTO result USING name;
			RAISE SQLSTATE 'UNDO1';
		EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
			results := results || result;
		END;
	END LOOP;
	RETURN CASE WHEN results[1] = results[2] THEN result ELSE 'DIFFERENT: ' || results::text END;
END
$$;

-- One table is written directly, and the other by statements.
CALL new_ledger('sliced', 'balance int CHECK (balance >= 0)', '{"balance": {"combine": "sum"}}');
CALL new_ledger('sliced_too', 'balance int CHECK (balance >= 0), UNIQUE (id, seq)', '{"balance": {"combine": "sum"}}');
CREATE VIEW sliced_sinks AS SELECT unnest('{sliced, sliced_too}'::text[]) AS sink;
SELECT lww.apply(sink, delta(1, 1, 1)) FROM sliced_sinks;

-- The first number 3 counts, also if another key's bad record puts the second in a later slice.
SELECT either_way(sink, delta(1, 3, 5), delta(1, 3, 7000), delta(1, 2, 1)) FROM sliced_sinks;
SELECT either_way(sink, delta(1, 3, 5), delta(1, 3, 7000), delta(1, 2, 1), delta(9, 1, -5)) FROM sliced_sinks;

-- One that has proved bad leaves its number to the next, and one that has yet to does not.
SELECT either_way(sink, delta(1, 4), delta(1, 2, -100), delta(1, 2, 10)) FROM sliced_sinks;
SELECT either_way(sink, delta(1, 3, -100), delta(1, 3, 10), delta(1, 2)) FROM sliced_sinks;

-- Random batches of three keys, with early, repeated, tied and bad deltas.
SELECT setseed(0.25);
SELECT count(*), count(*) FILTER (WHERE result ~ 'tie' AND result ~ 'bad') > 40, min(result) FILTER (WHERE result ~ 'DIFFERENT')
FROM (SELECT round, array_agg(delta((random() * 2)::int, 1 + (random() * 4)::int, (random() * 7)::int - 3)) AS items
	  FROM generate_series(1, 40) round, generate_series(1, 24) GROUP BY round) batches,
	 sliced_sinks, either_way(sink, VARIADIC items) result;
