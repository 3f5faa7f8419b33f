\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE previewed (id int PRIMARY KEY, ver bigint, v text NOT NULL, n int DEFAULT 7);
SELECT lww.create_sink('previewed', 'previewed', version_columns => '{ver}', deleted_when => 'value.deleted',
	only_when => 'value.ping IS NULL', on_new_field => 'add');
SELECT action, "row", ignored_fields, problem FROM lww.preview('previewed', records => records(
	'{"id":1,"ver":1,"V":"a","colour":"red","size":null}', '{"id":1,"ver":2,"deleted":true}', '{"ping":1}', '{"id":2,"ver":1}', '{"id":"x","ver":1}'));

-- It wrote nothing, parked nothing, and added no column.
SELECT count(*) FROM previewed;
SELECT parked_now, ignored_fields FROM lww.status WHERE sink = 'previewed';
SELECT lww.apply('previewed', '{"id":1,"ver":1,"v":"a"}');
SELECT to_json(previewed) FROM previewed;

SELECT * FROM lww.preview('previewed');
