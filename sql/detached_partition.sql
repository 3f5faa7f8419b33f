\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE estate (id int PRIMARY KEY, ver bigint, gone boolean) PARTITION BY RANGE (id);
CREATE TABLE estate_low PARTITION OF estate FOR VALUES FROM (0) TO (20) PARTITION BY RANGE (id);
CREATE TABLE estate_away PARTITION OF estate_low FOR VALUES FROM (0) TO (10);
CREATE TABLE estate_home PARTITION OF estate_low FOR VALUES FROM (10) TO (20);
SELECT lww.create_sink('estate', 'estate', version_columns => '{ver}', deleted_when => 'value.deleted');
CREATE FUNCTION estate(id int, ver int, deleted boolean DEFAULT false) RETURNS text LANGUAGE sql
RETURN lww.apply('estate', json_build_object('id', id, 'ver', ver, 'deleted', deleted)::text);
SELECT count(estate(id, 5)) FROM unnest('{1,2,3,4,5,11}'::int[]) id;

-- Deletes come while their partition is away, and one for a partition that never was.  None has to wait.
ALTER TABLE estate_low DETACH PARTITION estate_away CONCURRENTLY;
SELECT estate(1, 6, true), estate(2, 5, true), estate(3, 4, true), estate(99, 1, true), lww.forget('estate', '4', block => true);

-- They are applied when it is back.  The late one is not, and leaves no tombstone.
ALTER TABLE estate_low ATTACH PARTITION estate_away FOR VALUES FROM (0) TO (10);
SELECT id FROM estate ORDER BY id;
SELECT key FROM lww.tombstones('estate') ORDER BY key;

-- A default partition takes the key meanwhile, and the delete removes that row.  It also applies to the old one.
ALTER TABLE estate DETACH PARTITION estate_low;
CREATE TABLE estate_rest PARTITION OF estate DEFAULT;
SELECT estate(5, 6), estate(5, 7, true);
ALTER TABLE estate ATTACH PARTITION estate_low FOR VALUES FROM (0) TO (20);
SELECT id FROM estate ORDER BY id;

-- A floor takes rows only as far as it was asked to.
SELECT estate(6, 3), estate(7, 4);
ALTER TABLE estate_low DETACH PARTITION estate_away;
SELECT lww.set_floor('estate', '3', delete_rows => true), lww.set_floor('estate', '4');
ALTER TABLE estate_low ATTACH PARTITION estate_away FOR VALUES FROM (0) TO (10);
SELECT id FROM estate ORDER BY id;

-- Soft deletes flag the row, also while the table has no sink.  A key that has had only a late one can still be deleted.
SELECT lww.alter_sink('estate', soft_delete => 'gone');
SELECT estate(8, 8);
ALTER TABLE estate_low DETACH PARTITION estate_away;
SELECT estate(3, 6, true), estate(8, 7, true), lww.drop_sink('estate');
ALTER TABLE estate_low ATTACH PARTITION estate_away FOR VALUES FROM (0) TO (10);
SELECT lww.create_sink('estate', 'estate', version_columns => '{ver}', deleted_when => 'value.deleted', soft_delete => 'gone');
SELECT id FROM estate WHERE gone;
SELECT estate(8, 9, true);
SELECT id FROM estate WHERE gone ORDER BY id;

-- So it is with a table that comes to inherit, and with the rows that a sink finds in its new table.
CREATE TABLE lineage (name text COLLATE "C" PRIMARY KEY, term int, step text);
SELECT lww.create_sink('lineage', 'lineage', version_columns => '{term, step}', deleted_when => 'value.deleted');
SELECT lww.apply('lineage', json_build_object('name', name, 'term', 2, 'step', 'm', 'deleted', true)::text) FROM unnest('{a,b,c}'::text[]) name;
CREATE TABLE lineage_old (LIKE lineage INCLUDING ALL);
CREATE TABLE lineage_copy (LIKE lineage INCLUDING ALL);
INSERT INTO lineage_old VALUES ('a', 1, 'z'), ('b', 2, 'n'), ('d', NULL, NULL);
INSERT INTO lineage_copy VALUES ('c', NULL, NULL), ('e', 1, 'a');
ALTER TABLE lineage_old INHERIT lineage;
SELECT name FROM lineage ORDER BY name;
SELECT lww.alter_sink('lineage', target => 'lineage_copy');
SELECT name FROM lineage_copy;

-- A patch or a delta must not take a row that is away for one that has yet to come.
CREATE TABLE annex (id int PRIMARY KEY, ver bigint, a text NOT NULL, b text) PARTITION BY RANGE (id);
CREATE TABLE annex_away PARTITION OF annex FOR VALUES FROM (0) TO (10);
SELECT lww.create_sink('annex', 'annex', version_columns => '{ver}', mode => 'patch');
SELECT lww.apply('annex', '{"id":1,"ver":1,"a":"1","b":"1"}'), lww.apply('annex', '{"id":2,"ver":2,"b":"2"}');
ALTER TABLE annex DETACH PARTITION annex_away;
SELECT lww.apply('annex', '{"id":1,"ver":2,"b":"2"}');
ALTER TABLE annex ATTACH PARTITION annex_away FOR VALUES FROM (0) TO (10);
SELECT * FROM lww.retry('annex');
TABLE annex;

CREATE TABLE outpost (id int PRIMARY KEY, seq bigint) PARTITION BY RANGE (id);
CREATE TABLE outpost_away PARTITION OF outpost FOR VALUES FROM (0) TO (10);
SELECT lww.create_sink('outpost', 'outpost', version_columns => '{seq}', mode => 'sequence', deleted_when => 'value.deleted');
SELECT lww.apply('outpost', '{"id":1,"seq":1}');
ALTER TABLE outpost DETACH PARTITION outpost_away;
SELECT lww.apply('outpost', '{"id":1,"seq":2,"deleted":true}');
ALTER TABLE outpost ATTACH PARTITION outpost_away FOR VALUES FROM (0) TO (10);
SELECT * FROM lww.retry('outpost');
SELECT count(*) FROM outpost;

-- With a default partition it cannot know, so the row has to come through the sink.
ALTER TABLE annex DETACH PARTITION annex_away;
CREATE TABLE annex_rest PARTITION OF annex DEFAULT;
SELECT lww.apply('annex', '{"id":1,"ver":3,"b":"3"}');
ALTER TABLE annex ATTACH PARTITION annex_away FOR VALUES FROM (0) TO (10);
CALL lww.backfill('annex', 'TABLE annex_away');
TABLE annex;

-- A purge keeps the tombstone that a detached partition has yet to meet.
CREATE TABLE far_shelf (id int PRIMARY KEY, ver int) PARTITION BY RANGE (id);
CREATE TABLE far_shelf_away PARTITION OF far_shelf FOR VALUES FROM (0) TO (10);
CREATE TABLE far_shelf_here PARTITION OF far_shelf FOR VALUES FROM (10) TO (20);
SELECT lww.create_sink('far_shelf', 'far_shelf', version_columns => '{ver}', deleted_when => 'value.deleted', global_versions => true);
SELECT lww.apply('far_shelf', '{"id":1,"ver":1}');
ALTER TABLE far_shelf DETACH PARTITION far_shelf_away;
SELECT lww.apply('far_shelf', '{"id":1,"ver":2,"deleted":true}'), lww.apply('far_shelf', '{"id":11,"ver":3,"deleted":true}');
SELECT key FROM lww.purge_tombstones('far_shelf', '0');
ALTER TABLE far_shelf ATTACH PARTITION far_shelf_away FOR VALUES FROM (0) TO (10);
SELECT count(*) FROM far_shelf;

-- A sequence's delete waits for the partition too, whose row may have had that number already.
CREATE TABLE far_total (id int PRIMARY KEY, seq int) PARTITION BY RANGE (id);
CREATE TABLE far_total_away PARTITION OF far_total FOR VALUES FROM (0) TO (10);
SELECT lww.create_sink('far_total', 'far_total', version_columns => '{seq}', mode => 'sequence', deleted_when => 'value.deleted');
SELECT lww.apply('far_total', '{"id":1,"seq":1}');
ALTER TABLE far_total DETACH PARTITION far_total_away;
SELECT lww.apply('far_total', '{"id":1,"seq":1,"deleted":true}');
ALTER TABLE far_total ATTACH PARTITION far_total_away FOR VALUES FROM (0) TO (10);
SELECT * FROM lww.retry('far_total');
SELECT kind, (SELECT count(*) FROM far_total) FROM lww.parked WHERE sink = 'far_total';
