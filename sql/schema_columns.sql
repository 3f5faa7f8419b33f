\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE shifting (id int PRIMARY KEY, ver int, v text, w text);
SELECT lww.create_sink('shifting', 'shifting', version_columns => '{ver}', deleted_when => 'value.deleted', columns => '{"w": "value.x"}');
SELECT in_every_order('shifting', '{"id":1,"ver":1,"v":"1","x":"b"}', '{"id":9,"ver":9,"deleted":true}');

-- One column is dropped, though the settings name it, and another is added.
ALTER TABLE shifting DROP w, ADD n int;
SELECT in_every_order('shifting', '{"id":1,"ver":2,"v":"2","x":"b","n":3}');

-- A renamed column reads the field of its old name, or else of its new one.
ALTER TABLE shifting RENAME v TO label;
ALTER TABLE shifting RENAME id TO item;
ALTER TABLE shifting RENAME ver TO revision;
SELECT in_every_order('shifting', '{"id":1,"ver":3,"v":"3"}', '{"item":2,"revision":1,"label":"4"}');
SELECT key_columns, version_columns, columns FROM lww.sinks WHERE name = 'shifting';

-- Any other column can change its type.  A key or a version can be widened, and its tombstones still block.
ALTER TABLE shifting ALTER label TYPE numeric(3,1) USING label::numeric, ALTER item TYPE bigint, ALTER revision TYPE bigint;
SELECT in_every_order('shifting', '{"id":5000000000,"ver":5000000000,"v":"5"}', '{"id":9,"ver":8}');

-- So they do after any other change of type.  Without its version, the sink says so.
ALTER TABLE shifting ALTER revision TYPE numeric;
SELECT lww.apply('shifting', '{"id":9,"ver":8.5}');
ALTER TABLE shifting DROP revision;
SELECT lww.apply('shifting', '{"id":1,"ver":9}');
