\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE absences (id int PRIMARY KEY, ver bigint, v text DEFAULT 'table', n int NOT NULL DEFAULT 1 CHECK (n > 0));
SELECT lww.create_sink('absences', 'absences', version_columns => '{ver}', deleted_when => 'value.deleted');
SELECT in_every_order('absences',
	-- A null is NULL, even if the record's schema has a default.
	'{"schema":{"type":"struct","fields":[{"field":"v","type":"string","default":"schema"}]},"payload":{"id":1,"ver":1,"v":null}}',
	-- An absent field takes the table's default, and not the old value.
	'{"id":2,"ver":1,"v":"old"}', '{"id":2,"ver":2}',
	'{"id":3,"ver":1,"v":"upsert","deleted":"false"}',
	-- Of a delete only the key and the version count.
	'{"id":4,"ver":1}', '{"id":4,"ver":2,"deleted":true,"n":null}', '{"id":5,"ver":1}', '{"id":5,"ver":2,"deleted":true,"n":-1}');
