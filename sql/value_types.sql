\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TYPE ripeness AS ENUM ('green', 'ripe');
CREATE DOMAIN crate_code AS varchar(4) CHECK (VALUE ~ '^[A-Z]');
CREATE TYPE orchard AS (tree_count int, planted date, tags text[]);

-- Each value is converted by its column's own type.
CREATE TABLE fruit (id int PRIMARY KEY, ver bigint, u uuid, r ripeness, host inet, code crate_code, doc jsonb, o orchard, tags text[]);
SELECT lww.create_sink('fruit', 'fruit', version_columns => '{ver}');
SELECT count(*) FROM in_every_order('fruit',
	'{"id":1,"ver":1,"u":"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11","r":"ripe","host":"10.0.0.0/8","code":"AB","doc":{"a":[1.50]},
	  "o":{"treeCount":3,"planted":"2020-03-01","tags":["a"]},"tags":["x,y","q\"r",null,"NULL",""]}', '{"id":2,"ver":1,"tags":[]}');
SELECT to_json(fruit) FROM fruit ORDER BY id;

SELECT type, field, read_as(type, field) FROM (VALUES
	('int[]', '[[1,2],[3,null]]'), ('int[]', '"{1,2}"'), ('jsonb[]', '[[1],{"a":2},"s"]'), ('orchard[]', '[{"tree_count":1},null]'),
	('orchard', '"(1,2020-03-01,{a})"'), ('int4range', '"[1,5]"'), ('int4multirange', '"{[1,2),[2,4)}"'),
	('json', '{"b": 1,  "a": 2}'), ('jsonb', '"text"'), ('jsonb', 'null'), ('text', '{"a": [1]}'), ('text', 'true'),
	('bytea', '"\\x00ff"'), ('bit(3)', '"101"'), ('point', '"(1,2)"'), ('pg_lsn', '"16/B374D848"')) given(type, field);

-- What does not fit is refused, and never cut short.
SELECT type, read_as(type, field) FROM (VALUES
	('ripeness', '"Ripe"'), ('crate_code', '"ab"'), ('crate_code', '"ABCDE"'), ('crate_code[]', '["AB","ab"]'),
	('varchar(2)[]', '["abc"]'), ('"char"', '"ab"'), ('int[]', '[[1],[2,3]]'), ('int[]', '[1,[2]]'), ('int[]', '[1.5]'), ('int[]', '1'),
	('orchard', '{"other":1}'), ('uuid', '{}'), ('bytea', '"AP8="')) given(type, field);
