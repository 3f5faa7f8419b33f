\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- PostgreSQL cannot store a NUL, and the text is never cut at one.  In a field that no column takes it is harmless.
CREATE TABLE nuls (id int PRIMARY KEY, ver bigint, v text, doc jsonb);
SELECT lww.create_sink('nuls', 'nuls', version_columns => '{ver}');
SELECT in_every_order('nuls', '{"id":1,"ver":1,"v":"ab\u0000cd"}', '{"id":2,"ver":1,"doc":{"a":"ab\u0000cd"}}',
	'{"id":3,"ver":1,"v":"fine","other":"ab\u0000cd"}');

-- On request it is dropped.
SELECT lww.alter_sink('nuls', columns => '{"v": {"strip_nul": true}, "doc": {"strip_nul": true}}');
SELECT * FROM lww.retry('nuls');
SELECT * FROM nuls ORDER BY id;

-- An escaped backslash before u0000 is no NUL.
SELECT type, read_as(type, field, '{"strip_nul": true}') FROM (VALUES
	('text[]', '["a\u0000b"]'), ('jsonb', '["\\u0000", "\u0000"]'), ('jsonb', '"a\u0000b"')) given(type, field);
