\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CALL new_sink('mindful');
SELECT lww.alter_sink('mindful', global_versions => true);
SELECT lww.apply('mindful', '{"id":1,"ver":5,"deleted":true}');
SELECT key FROM lww.purge_tombstones('mindful', '0');
SELECT lww.apply('mindful', '{"id":2,"ver":9,"deleted":true}'), lww.set_floor('mindful', '2');

-- Tombstones, the floor and the horizon are the table's.  They follow it while it has no sink, and serve its next one.
SELECT lww.drop_sink('mindful');
ALTER TABLE mindful RENAME ver TO revision;
SELECT lww.create_sink('successor', 'mindful', version_columns => '{revision}', mode => 'patch');
SELECT id, ver, lww.apply('successor', jsonb_build_object('id', id, 'revision', ver))
FROM (VALUES (3, 2), (1, 4), (2, 8), (2, 10)) t(id, ver);

-- A sink is not dropped with records that have yet to land.
SELECT lww.drop_sink('successor');
SELECT lww.discard('successor', array_agg(id)) FROM lww.parked WHERE sink = 'successor';
SELECT lww.forget_table('mindful');
SELECT lww.drop_sink('successor');

-- A next sink must fit what the table remembers, unless its owner gives that up.
SELECT lww.create_sink('misfit', 'mindful', version_columns => '{v}');
SELECT lww.create_sink('misfit', 'mindful', version_columns => '{revision}', mode => 'sequence');
SELECT lww.create_sink('misfit', 'mindful', mode => 'append');
CREATE ROLE regress_lww_passerby;
SET ROLE regress_lww_passerby;
SELECT lww.forget_table('mindful');
RESET ROLE;
DROP ROLE regress_lww_passerby;
SELECT lww.forget_table('mindful'), lww.forget_table('mindful');
SELECT lww.create_sink('misfit', 'mindful', version_columns => '{revision}', mode => 'sequence');

-- A table with nothing to remember is left with nothing.
SELECT lww.drop_sink('misfit');
SELECT to_regclass('lww.mindful_tombstones') IS NULL, lww.forget_table('mindful');

-- A patch that waits keeps the table's last sink.  One that is in the table does not.
CALL new_patch_sink('unfinished', 'a text NOT NULL, b text');
SELECT lww.apply('unfinished', '{"id":1,"ver":2,"b":"early"}');
SELECT lww.drop_sink('unfinished');
SELECT lww.create_sink('finisher', 'unfinished', version_columns => '{ver}', mode => 'patch');
SELECT lww.drop_sink('unfinished');
SELECT lww.apply('finisher', '{"id":1,"ver":1,"a":"late"}');
SELECT lww.drop_sink('finisher');
TABLE unfinished;

-- What a table remembers goes with it.
SELECT count(*) AS before FROM lww.target \gset
DROP TABLE unfinished;
SELECT :before - count(*), to_regclass('lww.unfinished_tombstones') IS NULL FROM lww.target;

-- A buffered delta keeps its sink too.  The numbers that were skipped stay with the table.
CALL new_ledger('holed', 'balance int', '{}');
SELECT lww.apply('holed', delta(1, 2));
SELECT lww.drop_sink('holed');
SELECT * FROM lww.skip_gap('holed', '1');
SELECT lww.drop_sink('holed');
SELECT lww.create_sink('holed', 'holed', version_columns => '{seq}', mode => 'sequence', first_sequence => 0);
SELECT lww.create_sink('holed', 'holed', version_columns => '{seq}', mode => 'sequence');
SELECT key, skipped FROM lww.skips WHERE sink = 'holed';
SELECT lww.apply('holed', delta(1, 1)), lww.apply('holed', delta(2, 2));

-- Force drops it all.
SELECT lww.drop_sink('holed', force => true);
SELECT to_regclass('lww.holed_tombstones') IS NULL, lww.forget_table('holed');

-- Epochs stay, or the rows of a later one would be frozen.
CALL new_debezium_sink('reborn');
SELECT lww.new_epoch('reborn', '2020-01-01 00:00+00');
SELECT lww.apply('reborn', change('c', 1, '{"id":1,"v":"first"}', 1600000000000));
SELECT lww.drop_sink('reborn');
SET client_min_messages = warning;
SELECT lww.create_sink('reborn', 'reborn', envelope => 'debezium');
SELECT lww.apply('reborn', change('u', 2, '{"id":1,"v":"second"}', 1600000000001));
RESET client_min_messages;

-- A sink of the parent would not know what a partition remembers.
CREATE TABLE clan (id int PRIMARY KEY, ver bigint, v text) PARTITION BY RANGE (id);
CALL new_sink('member');
SELECT lww.apply('member', '{"id":1,"ver":2,"deleted":true}'), lww.drop_sink('member');
ALTER TABLE clan ATTACH PARTITION member DEFAULT;
SELECT lww.create_sink('clan', 'clan', version_columns => '{ver}');
