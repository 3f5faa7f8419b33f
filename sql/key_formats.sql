\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE formatted (id text PRIMARY KEY, ver bigint);
SELECT lww.create_sink('formatted', 'formatted', version_columns => '{ver}');
CREATE FUNCTION key_read_as(key_format text, key bytea) RETURNS text LANGUAGE sql AS $$
	SELECT lww.alter_sink('formatted', key_format => key_format);
	SELECT coalesce(problem, "row" ->> 'id') FROM lww.preview('formatted', records => ARRAY[('{"ver":1}', key, NULL, NULL, NULL, NULL, NULL)::lww.record]);
$$;
SELECT key_format, key, key_read_as(key_format, key::bytea) FROM (VALUES
	('auto', 'A-1'), ('auto', '007'), ('auto', '"A-1"'), ('auto', '{"id":7}'), ('auto', '{"schema":{"type":"int32"},"payload":7}'),
	('auto', '\x00000007'), ('text', '"A-1"'), ('json', '7'), ('json', 'A-1'), ('bytes', 'A-1'),
	('int', '\x0007'), ('int', '\xfffffffe'), ('int', '\x0020000000000001'), ('int', '123')) given(key_format, key);
SELECT lww.alter_sink('formatted', key_format => 'xml');
