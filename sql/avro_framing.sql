\pset format unaligned
\pset tuples_only on
-- Schema 2 has a field in the middle that schema 1 lacks; 3 is that of keys.
CREATE TABLE framed (id int PRIMARY KEY, ver bigint, note text, v text);
SELECT lww.create_sink('framed', 'framed', version_columns => '{ver}', format => 'avro', schemas => '{
	"1": {"type":"record","name":"R","fields":[{"name":"ver","type":"long"},{"name":"v","type":"string"}]},
	"2": {"type":"record","name":"R","fields":[{"name":"ver","type":"long"},{"name":"note","type":"string"},{"name":"v","type":"string"}]},
	"3": {"type":"record","name":"K","fields":[{"name":"id","type":"int"}]},
	"00010203-0405-0607-0809-0a0b0c0d0e0f": {"type":"record","name":"R","fields":[{"name":"ver","type":"long"}]}}');
CREATE FUNCTION framed(value bytea, key bytea, header text DEFAULT NULL, id bytea DEFAULT NULL) RETURNS lww.record LANGUAGE sql
RETURN (value, key, CASE WHEN header IS NOT NULL THEN jsonb_build_object(header, jsonb_build_object('base64', encode(id, 'base64'))) END,
		NULL, NULL, NULL, NULL)::lww.record;

SELECT * FROM lww.apply_batch('framed', ARRAY[
	-- Each is read by its own writer's schema.  A key is framed too, or plain.
	framed('\x0000000001020261', '\x000000000302'),
	framed('\x00000000020202780262', '2'),
	framed('\x0000000001020263', '{"id":3}'),
	-- Apicurio's eight bytes, and a GUID.
	framed('\x000000000000000001020264', '\x00000000000000000308'),
	framed('\x01000102030405060708090a0b0c0d0e0f02', '5'),
	-- The id in a header.
	framed('\x02', '6', '__value_schema_id', '\x01000102030405060708090a0b0c0d0e0f'),
	framed('\x020267', '7', 'apicurio.value.globalId', '\x0000000000000001'),
	framed('\x0000000001020268', '\x10', 'apicurio.key.contentId', '\x00000003'),
	-- These are bad.
	framed('\x0000000009020261', '9'), framed('{"ver":1}', '9'), framed('\x020261', '9'), framed('', '9'),
	framed('\x02', '9', '__value_schema_id', '\x07')]);
SELECT * FROM framed ORDER BY id;
SELECT reason FROM lww.parked WHERE sink = 'framed' ORDER BY id;

-- JSON Schema's serializers frame JSON, which needs no registry.
CALL new_sink('framed_json');
SELECT lww.apply('framed_json', '\x0000000007'::bytea || '{"ver":1,"v":"a"}', '\x0000000008'::bytea || '{"id":1}');
SELECT * FROM framed_json;
