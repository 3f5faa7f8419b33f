-- Records whose outcome depends on what fill.sql has stored.
\pset format unaligned
\pset tuples_only on
\set QUIET on
SELECT lww.apply('things', jsonb_build_object('name', name, 'shade', shade, 'at', at)) FROM (VALUES
	('below floor', 'red', '2000-01-01'), ('purged', 'red', '2002-01-01'), ('deleted', 'green', '2004-01-01'),
	('erased', 'red', '2999-01-01')) it(name, shade, at);
SELECT lww.apply('patched', it) FROM unnest(ARRAY[
	'{"id": 1, "v": 2, "a": "second", "b": "second"}', '{"id": 2, "v": 4, "a": "whole"}', '{"id": 4, "v": 2, "b": "late"}']) it;
SELECT lww.apply('ledger', jsonb_build_object('id', 1, 'seq', n, 'total', n)) FROM unnest('{2,4}'::int[]) n;
SELECT lww.apply('replica', change('c', '{"id": 2, "big": "__debezium_unavailable_value"}', 20), '{"id": 2}',
	'{"__debezium.oldkey": "{\"id\": 1}"}');
INSERT INTO parents VALUES (9);
SELECT count(*) >= 0 FROM lww.retry('patched');
SELECT * FROM patched ORDER BY id;
TABLE ledger;
TABLE replica;
