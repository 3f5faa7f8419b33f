\pset format unaligned
\pset tuples_only on
CREATE TABLE by_index (id int PRIMARY KEY, ver bigint, v text);
SELECT lww.create_sink('by_index', 'by_index', version_columns => '{ver}', format => 'protobuf', columns => '{"ver": "offset"}',
	schemas => jsonb_build_object(
		'common.proto', 'syntax = "proto3"; package shop.common; enum Size { SMALL = 0; LARGE = 1; }',
		'1', 'syntax = "proto3"; package shop; import "common.proto";
			  message First { string v = 1; }
			  message Second { map<string, string> labels = 9; message Inner { common.Size v = 1; } sint32 v = 1; }'));
CREATE FUNCTION by_index(id int, value bytea, headers jsonb DEFAULT NULL) RETURNS lww.record LANGUAGE sql
RETURN (value, id::text::bytea, headers, NULL, NULL, 1, NULL)::lww.record;

SELECT * FROM lww.apply_batch('by_index', ARRAY[
	-- After the id come indexes: a lone 0 is the first message.  A map's entry is not counted.
	by_index(1, '\x0000000001000a0161'),
	by_index(2, '\x000000000102020803'),
	by_index(3, '\x00000000010402000801'),
	-- Confluent's header holds them too.
	by_index(4, '\x0805', '{"__value_schema_id": {"base64": "AAAAAAECAg=="}}'),
	-- Apicurio gives the name instead: in front, or in a header.
	by_index(5, '\x0000000001080a06'::bytea || 'Second' || '\x0807'),
	by_index(6, '\x0809', '{"apicurio.value.globalId": {"base64": "AAAAAAAAAAE="}, "apicurio.protobuf.type": "Second"}'),
	by_index(7, '\x00000000010204'), by_index(8, '\x0000000001')]);
SELECT * FROM by_index ORDER BY id;
SELECT reason FROM lww.parked WHERE sink = 'by_index' ORDER BY id;

-- Bare records, by a descriptor: of message A {} message B { int32 id = 1; optional string v = 2; }.  Absent fields suit a patch.
CREATE TABLE described (id int PRIMARY KEY, ver bigint, v text);
SELECT lww.create_sink('described', 'described', version_columns => '{ver}', format => 'protobuf', mode => 'patch',
	columns => '{"ver": "offset"}', schemas => '{"value_message": "B", "value": "CkQKB2QucHJvdG8iAwoBQSIsCgFCEg4KAmlkGAEgASgFUgJpZBIRCgF2GAIgASgJSABSAXaIAQFCBAoCX3ZiBnByb3RvMw=="}');
SELECT lww.apply('described', '\x0801120161'::bytea, kafka_offset => 1), lww.apply('described', '\x0801'::bytea, kafka_offset => 2);
SELECT * FROM described;
