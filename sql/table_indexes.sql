\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- Expression and partial indexes are kept up, and rows from before the sink lose to any record if they have no version.
CREATE TABLE indexed (id int PRIMARY KEY, ver bigint, v text);
CREATE INDEX indexed_lower ON indexed (lower(v));
CREATE INDEX indexed_late ON indexed (v) WHERE ver > 1;
INSERT INTO indexed VALUES (1, NULL, 'before'), (2, 5, 'before'), (3, NULL, 'before');
SELECT lww.create_sink('indexed', 'indexed', version_columns => '{ver}', deleted_when => 'value.deleted');
SELECT in_every_order('indexed', '{"id":1,"ver":-1,"v":"X"}', '{"id":2,"ver":4,"v":"X"}', '{"id":3,"ver":0,"deleted":true}', '{"id":4,"ver":2,"v":"X"}');
SET enable_seqscan = off;
SELECT id FROM indexed WHERE lower(v) = 'x' ORDER BY id + 0;
SELECT id FROM indexed WHERE v = 'X' AND ver > 1;

-- A key and a version are enough, but the key needs a unique index that covers every row.
CREATE TABLE keys_only (id int NOT NULL, ver bigint);
CREATE UNIQUE INDEX ON keys_only (id) WHERE id > 0;
SELECT lww.create_sink('keys_only', 'keys_only', key_columns => '{id}', version_columns => '{ver}');
CREATE UNIQUE INDEX ON public.keys_only (id);
SELECT lww.create_sink('keys_only', 'keys_only', key_columns => '{id}', version_columns => '{ver}');
SELECT in_every_order('keys_only', '{"id":1,"ver":1}', '{"id":1,"ver":2}');
