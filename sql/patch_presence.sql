\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CALL new_patch_sink('nested_patch', $$city text DEFAULT 'unknown', sku text$$);
SELECT lww.alter_sink('nested_patch', columns => '{"city": "value.address.city", "sku": "value.lines[0].sku"}');
SELECT lww.apply('nested_patch', jsonb_build_object('id', id, 'ver', 1, 'address', '{"city":"Oslo"}'::jsonb, 'lines', '[{"sku":"X"}]'::jsonb))
FROM generate_series(1, 3) id;

-- A null, or an array that is too short, clears what was read from within it.  An object that lacks the field does not.
SELECT in_every_order('nested_patch', '{"id":1,"ver":2,"address":null}', '{"id":2,"ver":2,"lines":[]}', '{"id":3,"ver":2,"address":{"zip":1}}');

-- In proto3 a patch writes only the fields that are on the wire.  One that is optional can bring a zero.
CREATE TABLE proto_patch (id int PRIMARY KEY, ver bigint, name text, stock int, tags text[], price int, rating int);
SELECT lww.create_sink('proto_patch', 'proto_patch', version_columns => '{ver}', mode => 'patch', format => 'protobuf',
	schemas => jsonb_build_object('value', 'syntax = "proto3"; import "google/protobuf/wrappers.proto"; message P { int32 id = 1;
		int64 ver = 2; string name = 3; int32 stock = 4; repeated string tags = 5; optional int32 price = 6; google.protobuf.Int32Value rating = 7; }'));
SELECT lww.apply('proto_patch', '\x10011a014120052a017830093a020804'::bytea);
TABLE proto_patch;
SELECT lww.apply('proto_patch', '\x10021a014230003a00'::bytea);
TABLE proto_patch;
