\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE regional (id int, region text, ver bigint, v text, PRIMARY KEY (region, id)) PARTITION BY LIST (region);
CREATE TABLE regional_eu PARTITION OF regional FOR VALUES IN ('eu');
SELECT lww.create_sink('regional', 'regional', version_columns => '{ver}', deleted_when => 'value.deleted');

-- A row that has no partition waits, and the others go on.
SELECT in_every_order('regional', '{"id":1,"region":"eu","ver":1}', '{"id":1,"region":"eu","ver":2,"v":"b"}', '{"id":1,"region":"us","ver":1,"v":"c"}',
	'{"id":2,"region":"eu","ver":1}', '{"id":2,"region":"eu","ver":2,"deleted":true}',
	'{"id":3,"region":"us","ver":1}', '{"id":3,"region":"us","ver":2,"deleted":true}');

-- A partition may have its columns in another order.
CREATE TABLE regional_us (v text, ver bigint, region text NOT NULL, id int NOT NULL);
ALTER TABLE regional ATTACH PARTITION regional_us FOR VALUES IN ('us');
SELECT * FROM lww.retry('regional');
SELECT tableoid::regclass, * FROM regional ORDER BY region;

-- The key must say which partition a row is in.
CREATE TABLE daily (id int, day date, ver bigint, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
SELECT lww.create_sink('daily', 'daily', key_columns => '{id}', version_columns => '{ver}');
