\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- Debezium's deletes and truncates have no "after", so tests of what is in it are left out.
CALL new_debezium_sink('one_region', 'region text');
SELECT lww.alter_sink('one_region', only_when => $$value.after.region = 'eu'$$);
SELECT lww.apply('one_region', change('c', id, jsonb_build_object('id', id, 'region', region)))
FROM (VALUES (1, 'eu'), (2, 'eu'), (3, 'us'), (4, 'eu')) AS given (id, region);
SELECT try('one_region', change('d', 5, '{"id":1}'));
SELECT lww.alter_sink('one_region', only_when => $$value.after.region <> 'us'$$);
SELECT try('one_region', change('d', 6, '{"id":2}'));

-- Other tests count, that of "after" itself too.
SELECT lww.alter_sink('one_region', only_when => $$value.after IS NOT NULL$$);
SELECT try('one_region', change('d', 7, '{"id":4}'));
SELECT lww.alter_sink('one_region', only_when => $$value.source.connector = 'mysql' AND value.after.region = 'eu'$$);
SELECT try('one_region', change('d', 7, '{"id":4}'));
SELECT id FROM one_region;

-- Any other delete that lacks the field may be about this table's row, or about another's.
CALL new_sink('one_kind');
SELECT lww.alter_sink('one_kind', only_when => $$value.kind = 'order'$$);
SELECT try('one_kind', '{"id":1,"ver":1,"kind":"order"}'), try('one_kind', '{"id":1,"ver":2,"kind":"user","deleted":true}'),
	   try('one_kind', '{"id":1,"ver":2}'), try('one_kind', '{"id":1,"ver":2,"deleted":"perhaps"}');
SELECT * FROM lww.apply_batch('one_kind', records('{"id":1,"ver":2,"deleted":true}'));
SELECT reason FROM lww.parked WHERE sink = 'one_kind';
SELECT lww.alter_sink('one_kind', only_when => $$value.kind = 'order' AND value.kind IS NOT NULL$$);
SELECT try('one_kind', '{"id":1,"ver":2,"deleted":true}');
SELECT lww.alter_sink('one_kind', only_when => $$value.kind IS DISTINCT FROM 'user'$$);
SELECT * FROM lww.retry('one_kind');

-- A flattened delete has nulls for what the source did not log.  A mistyped path lets no delete in.
SELECT lww.alter_sink('one_region', only_when => $$value.region = 'eu'$$);
SELECT try('one_region', '{"id":4,"region":null,"__deleted":"true"}');
SELECT lww.alter_sink('one_region', only_when => $$value.origin.table = 'orders'$$);
SELECT try('one_region', change('d', 7, '{"id":4}'));
