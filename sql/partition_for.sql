\pset format unaligned
\pset tuples_only on
SELECT lww.partition_for(key, 3), array_agg(key) FROM unnest('{A,B,C,D,F}'::text[]) key GROUP BY 1 ORDER BY 1;

-- The CRC-32 of these digits is cbf43926, and the FNV-1a of nothing is 811c9dc5, which counts as negative.
SELECT lww.partition_for('123456789', 65536, 'crc32') = x'3926'::int, lww.partition_for(''::bytea, 65536, 'fnv1a') = 65536 - x'9dc5'::int;

SELECT lww.partition_for('é', 1000) = lww.partition_for('\xc3a9'::bytea, 1000), lww.partition_for(NULL::text, 3) IS NULL;
SELECT lww.partition_for('A', 0);
SELECT lww.partition_for('A', 3, 'random');
