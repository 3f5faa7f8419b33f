\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- By default a new field is only listed.
CALL new_sink('growing');
SELECT lww.apply('growing', '{"id":1,"ver":1,"colour":"red","deleted":false}');
SELECT ignored_fields FROM lww.status WHERE sink = 'growing';

-- "stop" is an error of the sink, and does not park the record.
SELECT lww.alter_sink('growing', on_new_field => 'stop');
SELECT * FROM lww.apply_batch('growing', records('{"id":1,"ver":1,"colour":"red"}'));

-- "add" makes a column once a field has a value.  A replay fills it, and a name is only ever a name.
SELECT lww.alter_sink('growing', on_new_field => 'add');
SELECT * FROM lww.apply_batch('growing', records('{"id":1,"ver":1,"colour":"red"}',
	'{"id":2,"ver":1,"unitCost":1,"ok":true,"tags":[1],"unknown":null,"a\" int; --":"x"}', '{"id":3,"ver":1,"unit_cost":1.5}', '{"id":4,"ver":1,"xmin":1}'));
SELECT attname, atttypid::regtype FROM pg_attribute WHERE attrelid = 'growing'::regclass AND attnum > 3 ORDER BY attnum;
SELECT jsonb_strip_nulls(to_jsonb(growing)) FROM growing ORDER BY id;
SELECT reason FROM lww.parked WHERE sink = 'growing';
SELECT ignored_fields FROM lww.status WHERE sink = 'growing';

-- A field that is spelt like another, which its column has taken, is new too.
SELECT lww.apply('growing', '{"id":5,"ver":1,"Colour":"dark","colour":"red"}');
SELECT colour, "Colour" FROM growing WHERE id = 5;
