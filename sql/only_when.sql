\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE choosy (id int PRIMARY KEY, ver bigint);
SELECT lww.create_sink('choosy', 'choosy', version_columns => '{ver}', columns => '{"ver": ["value.ver", "header.ver"]}',
	only_when => $$value.type = 'order' AND topic <> 'test'$$);

-- Other records are skipped, and need not even have a key.
SELECT lww.apply('choosy', '{"type":"order","id":1,"ver":1}', topic => 'live'), lww.apply('choosy', '{"type":"ping"}', topic => 'live'),
	   lww.apply('choosy', '{"type":"order","id":2,"ver":1}', topic => 'test');

-- A null value has no fields to test, so only the other tests can drop it.
SELECT lww.apply('choosy', NULL::text, '1', '{"ver":"2"}', 'test'), lww.apply('choosy', NULL::text, '1', '{"ver":"2"}', 'live');

-- The words of a flag.
SELECT lww.alter_sink('choosy', only_when => 'value.wanted');
SELECT flag, try('choosy', format('{"id":%s,"ver":9,"wanted":%s}', id, flag))
FROM unnest(ARRAY['true', '1', '"Yes"', '"on"', '"t"', 'false', '0', '"N"', '"off"', 'null', '2', '""']) WITH ORDINALITY given(flag, id);
