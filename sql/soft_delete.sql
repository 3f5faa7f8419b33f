\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE softly (id int PRIMARY KEY, ver bigint, v text, gone boolean NOT NULL DEFAULT false);
SELECT lww.create_sink('softly', 'softly', version_columns => '{ver}', deleted_when => 'value.deleted', soft_delete => 'gone');

-- Each of the 24 orders of four records, under a key of its own, twice over.
CREATE FUNCTION soft_results(VARIADIC history text[]) RETURNS TABLE (ver bigint, v text, gone boolean, orders bigint) LANGUAGE sql AS $$
	SELECT lww.forget('softly', jsonb_build_object('id', id)) FROM softly;
	SELECT lww.apply('softly', history[step]::jsonb || jsonb_build_object('id', concat(a, b, c, d)))
	FROM generate_series(1, 4) a, generate_series(1, 4) b, generate_series(1, 4) c, generate_series(1, 4) d,
		 unnest(ARRAY[a, b, c, d, a, b, c, d]) step
	WHERE ARRAY[a, b, c, d] @> '{1,2,3,4}';
	SELECT ver, v, gone, count(*) FROM softly GROUP BY 1, 2, 3;
$$;

-- A deleted row stays, with its greatest upsert's content.
SELECT * FROM soft_results('{"ver":1,"v":"a"}', '{"ver":2,"deleted":true}', '{"ver":3,"v":"b"}', '{"ver":4,"deleted":true,"v":"x"}');
-- A later upsert clears the mark.
SELECT * FROM soft_results('{"ver":1,"v":"a"}', '{"ver":2,"deleted":true}', '{"ver":3,"deleted":true}', '{"ver":4,"v":"b"}');
-- A delete wins a tie, and no record sets the mark by name.
SELECT * FROM soft_results('{"ver":1,"v":"a"}', '{"ver":2,"v":"b"}', '{"ver":2,"v":"c","gone":false}', '{"ver":2,"deleted":true}');

-- In batches too.  A key that only ever had a delete has no row.
SELECT lww.discard('softly', ARRAY(SELECT id FROM lww.parked WHERE sink = 'softly' AND kind = 'tie'));
TRUNCATE softly;
SELECT in_every_order('softly', '{"id":1,"ver":1,"v":"a"}', '{"id":1,"ver":2,"v":"b"}', '{"id":1,"ver":3,"deleted":true}',
	'{"id":2,"ver":1,"deleted":true}', '{"id":3,"ver":1,"deleted":true}', '{"id":3,"ver":2,"v":"back"}');

-- The mark can be a time.
CREATE TABLE softly_at (id int PRIMARY KEY, ver bigint, v text, gone_at timestamptz);
SELECT lww.create_sink('softly_at', 'softly_at', version_columns => '{ver}', deleted_when => 'value.deleted', soft_delete => 'v');
SELECT lww.create_sink('softly_at', 'softly_at', version_columns => '{ver}', deleted_when => 'value.deleted', soft_delete => 'gone_at');
SELECT count(*) FROM in_every_order('softly_at', '{"id":1,"ver":1,"v":"a"}', '{"id":1,"ver":2,"deleted":true}', '{"id":2,"ver":1}');
SELECT id, ver, v, gone_at IS NOT NULL FROM softly_at ORDER BY id;
