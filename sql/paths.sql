SET timezone = 'UTC';
SET datestyle = 'ISO';

-- A column can come from any part of a record.
CREATE TABLE parts (id text PRIMARY KEY, ver bigint, city text, dotted int, tenant int, trace text,
					source text, part int, sent timestamptz, sent_ms bigint, whole jsonb);
SELECT lww.create_sink('parts', 'parts', version_columns => '{ver}', columns => '{
	"id": "key.order", "ver": "offset", "city": {"path": "value.address.city"}, "dotted": "value.\"a.b\"",
	"tenant": ["value.tenant", "header.tenant"], "trace": "header.\"trace.id\"", "source": "topic",
	"part": "partition", "sent": "timestamp", "sent_ms": "timestamp", "whole": "value"}');
SELECT lww.apply('parts', '{"address": {"city": "Oslo"}, "a.b": 4, "a": {"b": 99}, "tenant": null}',
				 key => '{"order": "A-1"}', headers => '{"tenant": ["6", "7"], "trace.id": "xyz"}',
				 topic => 'orders', partition => 2, kafka_offset => 1041,
				 record_time => '2024-05-01 12:00:00.007+00');
SELECT * FROM parts \gx

-- A key that is not JSON is text.  A value can be text, jsonb or bytes.
CALL new_sink('keyed');
SELECT lww.apply('keyed', '{"ver":1}'::text, key => '1'),
	   lww.apply('keyed', '{"ver":1}'::jsonb, key => '"2"'),
	   lww.apply('keyed', '{"ver":1}'::bytea, key => '{"id":3}'::bytea);
SELECT id FROM keyed ORDER BY id;

-- Each kind of condition.
CREATE FUNCTION deletes_when(condition text, fields jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
	PERFORM lww.alter_sink('keyed', deleted_when => condition);
	RETURN lww.apply('keyed', fields || jsonb_build_object('id', 9, 'ver', nextval('steps'))) = 'deleted';
END
$$;
CREATE SEQUENCE steps;
SELECT condition, fields, deletes_when(condition, fields::jsonb) FROM (VALUES
	('value.gone', '{"gone": true}'), ('value.gone', '{"gone": "false"}'), ('value.gone', '{"gone": 1}'),
	('value.gone', '{}'),
	('value.op = ''it''''s''', '{"op": "it''s"}'), ('value.op = ''d''', '{"op": "u"}'),
	('value.op = 3', '{"op": 3.0}'), ('value.op <> ''u''', '{"op": "d"}'),
	('value.op IN (''d'', ''x'')', '{"op": "x"}'), ('value.op NOT IN (''c'', ''u'')', '{"op": "d"}'),
	('value.op NOT IN (''c'', ''u'') AND value.op IS NOT NULL', '{}'),
	('value.at IS NOT NULL', '{"at": "2024-05-01"}'), ('value.after is null', '{"after": null}'),
	('value.a AND value.b.c = true', '{"a": true, "b": {"c": true}}'),
	('value.a AND value.b.c = true', '{"a": true, "b": {"c": false}}')) given(condition, fields);
