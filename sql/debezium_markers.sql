-- An update that leaves a large value alone has a marker in its place, in a form that depends on the type.
CALL new_debezium_sink('marked', 'n int, t text, j jsonb, b64 bytea, hex bytea, texts text[], blobs bytea[], ints int[], days date[], ids uuid[], map jsonb, map_text jsonb');
SELECT lww.alter_sink('marked', columns => '{"b64":{"as":"base64"},"hex":{"as":"hex"},"blobs":{"as":"base64"},"days":{"as":"epoch_days"}}');
\set whole '{"n":1,"t":"t","j":"[1]","b64":"AQ==","hex":"02","texts":["a"],"blobs":["Aw=="],"ints":[4],"days":[0],"ids":["00000000-0000-0000-0000-000000000005"],"map":{"k":"v"},"map_text":"{\\"k\\":\\"v\\"}"}'
SELECT jsonb_build_object('n', 2, 't', p, 'j', p, 'b64', encode(p::bytea, 'base64'), 'hex', encode(p::bytea, 'hex'),
						  'texts', ARRAY[p], 'blobs', ARRAY[encode(p::bytea, 'base64')], 'ints', bytes, 'days', bytes,
						  'ids', ARRAY['b68a35a7-17ad-35b3-af2a-ae46edb4545a'], 'map', jsonb_build_object(p, p),
						  'map_text', format('{"%s":"%1$s"}', p)) AS markers
FROM (VALUES ('__debezium_unavailable_value')) AS marker (p),
	 LATERAL (SELECT array_agg(ascii(letter)) FROM string_to_table(p, NULL) letter) AS letters (bytes) \gset

-- In either order the values stay.  Alone, the update leaves nulls: no marker is ever stored.
SELECT * FROM lww.apply_batch('marked', records(
	change('c', 1, '{"id":1}'::jsonb || :'whole'), change('u', 2, '{"id":1}'::jsonb || :'markers'),
	change('u', 2, '{"id":2}'::jsonb || :'markers'), change('c', 1, '{"id":2}'::jsonb || :'whole'),
	change('u', 2, '{"id":3}'::jsonb || :'markers')));
SELECT * FROM marked ORDER BY id \gx

-- A whole record that is older than the row is still the newest for what the marker left out.
SELECT lww.apply('marked', change('u', 5, '{"id":1,"n":5,"t":"__debezium_unavailable_value"}'));
SELECT lww.apply('marked', change('u', 4, '{"id":1,"n":4,"t":"from 4"}'));
SELECT n, t FROM marked WHERE id = 1;

-- What only resembles a marker is a value.
SELECT lww.apply('marked', change('c', 1, '{"id":4,"t":"__debezium_unavailable_value!","texts":["__debezium_unavailable_value","b"]}'));
SELECT t, texts FROM marked WHERE id = 4;

-- A column that takes the whole row cannot leave a part of it alone, so there a marker makes the record bad.
CALL new_debezium_sink('marked_inside', 'doc jsonb');
SELECT lww.alter_sink('marked_inside', columns => '{"doc":"value.after"}');
SELECT * FROM lww.apply_batch('marked_inside', records(
	change('c', 1, '{"id":1,"big":"real"}'), change('u', 2, '{"id":1,"big":"__debezium_unavailable_value"}')));
SELECT doc FROM marked_inside;
SELECT kind, reason FROM lww.parked WHERE sink = 'marked_inside' \g (format=unaligned)
