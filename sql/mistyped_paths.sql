\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE mistyped (id int PRIMARY KEY, ver bigint, name text, city text);
SELECT lww.create_sink('mistyped', 'mistyped', version_columns => '{ver}', columns => '{"name": "value.nmae", "city": "value.adress.city"}');

-- A path that is absent, beside a field that nothing reads and that has nearly its name.
SELECT lww.apply('mistyped', '{"id":1,"ver":1,"name":"Ada"}');
SELECT try('mistyped', '{"id":1,"ver":1,"address":{"city":"Oslo"}}');

-- Without such a field the path is merely optional.
SELECT try('mistyped', '{"id":1,"ver":1,"other":1}');
SELECT lww.alter_sink('mistyped', ignore_fields => '{address}');
SELECT try('mistyped', '{"id":1,"ver":2,"address":{"city":"Oslo"}}');

-- A second path does not hide a slip in the first.
SELECT lww.alter_sink('mistyped', columns => '{"city": ["value.twon", "value.id"]}');
SELECT try('mistyped', '{"id":1,"ver":3,"town":"Oslo"}');

-- Which names are near.
CREATE FUNCTION beside(path text, field text) RETURNS text LANGUAGE sql AS $$
	SELECT lww.alter_sink('mistyped', columns => jsonb_build_object('name', 'value.' || path));
	SELECT action FROM lww.preview('mistyped', records => records(format('{"id":1,"ver":1,"%s":1}', field)));
$$;
SELECT path, field, beside(path, field) FROM (VALUES
	('amuont', 'amount'), ('ammount', 'amount'), ('emial', 'email'), ('item', 'items'), ('custmer_id', 'customerId'), ('colour', 'color'),
	('created_by', 'created_at'), ('line2', 'line1'), ('min_price', 'max_price'), ('rate', 'date'), ('country', 'count'),
	('uid', 'pid'), ('shipping', 'billing')) AS given (path, field);

-- A delta that has none of its amounts, but a field that is nearly one.
CALL new_ledger('mistyped_ledger');
SELECT try('mistyped_ledger', '{"id":1,"seq":1,"balanse":5}');
SELECT try('mistyped_ledger', '{"id":1,"seq":1,"log":"x","balanse":5}'), try('mistyped_ledger', '{"id":1,"seq":2,"note":"x"}');

-- Debezium's records, for a sink that has no envelope.
CREATE TABLE unwrapped (id int PRIMARY KEY, ver bigint, v text);
SELECT lww.create_sink('unwrapped', 'unwrapped', version_columns => '{ver}', columns => '{"ver": "value.source.ts_ms"}');
SELECT lww.apply('unwrapped', change('c', 1, '{"id":1,"v":"x"}', 1), '{"id":1}');
SELECT try('unwrapped', change('d', 2, '{"id":1}', 2), '{"id":1}');

-- A sink may read them on purpose, but must not miss their deletes.
SELECT lww.alter_sink('unwrapped', root => 'value.after');
SELECT try('unwrapped', change('c', 1, '{"id":1,"v":"x"}', 1), '{"id":1}');
SELECT try('unwrapped', change('d', 2, '{"id":1}', 2)::jsonb::text, '{"id":1}');
SELECT lww.alter_sink('unwrapped', deleted_when => $$value.op = 'd'$$);
SELECT try('unwrapped', change('d', 2, '{"id":1}', 2), '{"id":1}');

-- Paths into the row for some columns do not show that the others were meant to stay empty.
SELECT lww.alter_sink('unwrapped', root => 'value', columns => '{"id": "value.after.id"}');
CREATE FUNCTION creation(fields jsonb) RETURNS text LANGUAGE sql RETURN change('c', 3, fields, 3)::jsonb || '{"before": null}';
SELECT lww.apply('unwrapped', creation('{"id":2,"v":"x"}'));
SELECT try('unwrapped', creation('{"id":3,"other":"x"}'));
SELECT lww.alter_sink('unwrapped', columns => '{"v": "value.after.v"}');
SELECT try('unwrapped', creation('{"id":2,"v":"x"}'));
