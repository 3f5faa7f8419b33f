\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE joined (id int PRIMARY KEY, ver int, a text, b text);
SELECT lww.create_sink('joined', 'joined', version_columns => '{ver}', columns => '{"a": "value.x"}');
PREPARE entries AS SELECT columns FROM lww.sinks WHERE name = 'joined';

-- The entries that lww.alter_sink is given join the others.
SELECT lww.alter_sink('joined', columns => '{"b": {"path": "value.y", "strip_nul": true}}');
SELECT in_every_order('joined', '{"id":1,"ver":1,"x":"from x","y":"from y"}');

-- An entry is replaced whole, and a null removes it.
SELECT lww.alter_sink('joined', columns => '{"a": null, "b": {"path": "value.z"}}');
EXECUTE entries;
SELECT lww.alter_sink('joined', columns => '{"b": null}');
EXECUTE entries;

-- An empty object removes all.
SELECT lww.alter_sink('joined', columns => '{"a": "value.x", "b": "value.y"}');
SELECT lww.alter_sink('joined', columns => '{}');
EXECUTE entries;
SELECT lww.alter_sink('joined', columns => '["value.x"]');
