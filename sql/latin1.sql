\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- Records are UTF-8 whatever the database is.  What it can hold is converted, and the rest is parked.
\set home :DBNAME
CREATE DATABASE lww_latin1 ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0;
\c lww_latin1
SET client_encoding = 'UTF8';
CREATE EXTENSION lww_sink;
CREATE TABLE t (id text PRIMARY KEY, ver bigint, "größe" text, doc jsonb, tags text[]);
SELECT lww.create_sink('t', 't', version_columns => '{ver}', deleted_when => $$value.op = 'löschen'$$);
SELECT lww.apply('t', '{"ver":1,"größe":"é","doc":{"ü":"\u00e9"},"tags":["ñ"],"über":"\u20ac","\u20ac":1}', key => 'å');
SELECT lww.apply('t', '{"id":"b","ver":1,"op":"löschen"}');
SELECT * FROM lww.apply_batch('t', ARRAY(SELECT (convert_to(value, 'UTF8'), NULL, NULL, NULL, NULL, NULL, NULL)::lww.record
	FROM unnest(ARRAY['{"id":"c","ver":1,"größe":"\u20ac"}', '{"id":"d","ver":1,"doc":["\u20ac"]}', '{"id":"e","ver":"\u20ac"}']) value));
SELECT *, octet_length("größe") FROM t;
-- The words for jsonb depend on the server's version.
SELECT regexp_replace(reason, '(value.doc: ).*(LATIN1).*', '\1... \2') AS reason FROM lww.parked ORDER BY id;
SELECT ignored_fields FROM lww.status;

-- A header's name in base64, as the relay sends one that is not ASCII, is the same name.
SELECT lww.alter_sink('t', columns => '{"größe": "header.é"}');
SELECT lww.apply('t', '{"id":"h","ver":1}', headers => '{"base64:w6k=": "found"}');
SELECT "größe" FROM t WHERE id = 'h';
\c :home
DROP DATABASE lww_latin1;
