\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
SET client_min_messages = warning;
CALL new_sink('trees');
CREATE TABLE branches (id int PRIMARY KEY, ver bigint, tree int REFERENCES trees ON DELETE CASCADE, grown timestamptz);
CREATE TABLE twigs (id int PRIMARY KEY, branch int REFERENCES branches ON DELETE CASCADE);
CREATE TABLE leaves (id int PRIMARY KEY, ver bigint, twig int REFERENCES twigs ON DELETE CASCADE, branch int REFERENCES branches ON DELETE CASCADE);
SELECT lww.create_sink(name, name::regclass, version_columns => '{ver}', deleted_when => 'value.deleted') FROM unnest('{branches, leaves}'::text[]) name;
CREATE VIEW fallen AS SELECT sink, kind, taken_row FROM lww.parked WHERE sink IN ('trees', 'branches', 'leaves') ORDER BY sink, taken_row;
SELECT lww.apply('trees', '{"id":1,"ver":1}');
SELECT lww.apply('branches', format('{"id":%s,"ver":5,"tree":1,"grown":"2020-01-02T03:04:05Z"}', id)) FROM generate_series(1, 4) id;
INSERT INTO twigs VALUES (1, 1);
SELECT lww.apply('leaves', '{"id":1,"ver":1,"twig":1}'), lww.apply('leaves', '{"id":2,"ver":1,"branch":1}');

-- The rows that a cascade takes wait, as their records would have after the delete.  That goes for
-- grandchildren too, even behind a table without a sink, whose own rows are the user's business.
SELECT lww.apply('trees', '{"id":1,"ver":2,"deleted":true}');
SELECT count(*) FROM branches;
TABLE fallen;
SELECT DISTINCT sqlstate, reason FROM lww.parked WHERE sink = 'branches';
SELECT * FROM lww.retry('branches');

-- One goes when its key has a newer record or a delete, or is forgotten.
SELECT lww.apply('branches', '{"id":2,"ver":6}'), lww.apply('branches', '{"id":3,"ver":6,"deleted":true}'), lww.forget('branches', '4');
SELECT * FROM lww.retry('branches');

-- The others land when the parent is back, beside a record that has waited.  An older record has not won meanwhile.
SELECT lww.apply('branches', '{"id":1,"ver":4}'), lww.apply('branches', '{"id":5,"ver":1,"tree":1}');
SELECT lww.apply('trees', '{"id":1,"ver":3}');
SELECT * FROM lww.retry('branches');
SELECT * FROM lww.retry('leaves');
SELECT id, ver, tree, grown = '2020-01-02T03:04:05Z' FROM branches ORDER BY id;
TABLE fallen;
INSERT INTO twigs VALUES (1, 2);
SELECT * FROM lww.retry('leaves');

-- A delete and a new insert in one batch are no different.  Nor is a floor that deletes rows.
SELECT * FROM lww.apply_batch('trees', records('{"id":1,"ver":4,"deleted":true}', '{"id":1,"ver":5}'));
SELECT * FROM lww.retry('branches');
SELECT lww.set_floor('trees', '5', delete_rows => true);
TABLE fallen;

-- A row that waits follows its table's columns.  It cannot follow USING, so that is refused.
ALTER TABLE branches RENAME tree TO trunk;
ALTER TABLE branches DROP grown;
ALTER TABLE branches ADD grown text DEFAULT 'long ago';
ALTER TABLE branches ALTER trunk TYPE bigint USING trunk + 0;
SELECT lww.apply('trees', '{"id":1,"ver":6}');
SELECT * FROM lww.retry('branches');
SELECT * FROM lww.retry('leaves');
SELECT * FROM branches ORDER BY id;

-- One that no longer fits is bad, and stays.
SELECT lww.apply('branches', '{"id":1,"ver":7,"tree":1,"grown":"too long for it"}');
SELECT lww.apply('trees', '{"id":1,"ver":7,"deleted":true}'), lww.apply('trees', '{"id":1,"ver":8}');
ALTER TABLE branches ALTER grown TYPE varchar(8);
SELECT * FROM lww.retry('branches');
SELECT kind, reason FROM lww.parked WHERE sink = 'branches';
SELECT lww.discard(sink, ARRAY[id]) FROM lww.parked WHERE sink IN ('branches', 'leaves');

-- To forget a parent is to ask for its erasure, children and all.  A user's own delete is not the sink's either.
SELECT lww.forget('trees', '1');
DELETE FROM branches;
SELECT count(*) FROM fallen;

-- A truncate at the source takes children as a delete does.
CALL new_debezium_sink('hives');
CALL new_debezium_sink('bees', 'hive int REFERENCES hives ON DELETE CASCADE');
SELECT lww.apply('hives', change('c', 1, '{"id":1}')), lww.apply('bees', change('c', 4, '{"id":1,"hive":1}'));
SELECT lww.apply('hives', change('t', 2, NULL)), lww.apply('hives', change('c', 3, '{"id":1}'));
SELECT * FROM lww.retry('bees');
SELECT id, hive FROM bees;
