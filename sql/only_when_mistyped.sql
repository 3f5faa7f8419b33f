\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE picky (id int PRIMARY KEY, ver bigint);
SELECT lww.create_sink('picky', 'picky', version_columns => '{ver}', only_when => $$value.kind = 'order'$$);
CREATE FUNCTION many_orders(count int) RETURNS lww.record[] LANGUAGE sql
RETURN records(VARIADIC ARRAY(SELECT format('{"id":%s,"ver":1,"type":"order"}', id) FROM generate_series(1, count) id));

-- A few records without the path prove nothing.  Many do, in however many batches.
SELECT action, problem FROM lww.preview('picky', records => many_orders(1));
SELECT * FROM lww.apply_batch('picky', many_orders(600));
SELECT * FROM lww.apply_batch('picky', many_orders(600));

-- One record that has it clears the path for good, even if it is not taken.
SELECT lww.apply('picky', '{"kind":"ping"}');
SELECT lww.alter_sink('picky', max_parked => 5);
SELECT * FROM lww.apply_batch('picky', many_orders(2000));

-- A field that nearly has its name, and that would meet the test, needs no counting.
SELECT lww.alter_sink('picky', only_when => $$value.tpye = 'order'$$);
SELECT lww.apply('picky', '{"type":"ping"}'), try('picky', '{"id":1,"ver":1,"type":"order"}');

-- These say what is to become of records without the field.  A test that is never reached is not judged.
CREATE FUNCTION picked_by(condition text) RETURNS text LANGUAGE sql AS $$
	SELECT lww.alter_sink('picky', only_when => condition);
	SELECT outcome FROM lww.apply_batch('picky', many_orders(2000));
$$;
SELECT condition, picked_by(condition) FROM unnest(ARRAY[$$value.rare IS NOT NULL AND value.rare = 1$$,
	$$value.rare IS NOT DISTINCT FROM 1$$, $$value.type = 'refund' AND value.rare = 1$$, $$value.rare IS NULL$$]) condition;
SELECT picked_by($$value.type = 'order' AND value.rare$$);

-- IS NOT NULL may wait long for a rare field.  Only a near match stops it, unless a column reads its path too.
SELECT picked_by($$value.rare IS NOT NULL$$);
SELECT picked_by($$value.tpye IS NOT NULL$$);
SELECT picked_by($$value.tpye IS NOT NULL AND value.tpye IS NOT NULL$$);
ALTER TABLE picky ADD typo text;
SELECT picked_by($$value.typo IS NOT NULL$$);
