\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
\pset null '-'
CREATE TABLE wing (id int PRIMARY KEY, ver int, a text, b text, gone boolean) PARTITION BY RANGE (id);
CREATE TABLE wing_away PARTITION OF wing DEFAULT;
SELECT lww.create_sink('wing', 'wing', mode => 'patch', version_columns => '{ver}', deleted_when => 'value.deleted');
CREATE FUNCTION wing(id int, ver int, fields jsonb) RETURNS text LANGUAGE sql
RETURN lww.apply('wing', (jsonb_build_object('id', id, 'ver', ver) || fields)::text);
SELECT count(wing(id, 10, '{"a":"old"}')), count(wing(id, 30, '{"b":"new"}')) FROM generate_series(1, 4) id;
SELECT wing(5, 30, '{"a":"whole","b":"whole","gone":null}');

-- A delete that is older than a row clears its older columns, also if the row was away.
ALTER TABLE wing DETACH PARTITION wing_away;
SELECT wing(1, 20, '{"deleted":true}'), wing(2, 5, '{"deleted":true}'), wing(3, 30, '{"deleted":true}'), wing(5, 20, '{"deleted":true}');
ALTER TABLE wing ATTACH PARTITION wing_away DEFAULT;
SELECT id, ver, a, b FROM wing ORDER BY id;

-- The other columns still have their versions, and a column that is added is guarded too.
ALTER TABLE wing ADD c text;
SELECT wing(1, 15, '{"a":"deleted"}'), wing(2, 15, '{"a":"later"}'), wing(5, 15, '{"c":"deleted"}');
SELECT id, ver, a, b, c FROM wing ORDER BY id;

-- So it is with a floor that takes rows.  That needs a sink.
ALTER TABLE wing DETACH PARTITION wing_away;
SELECT lww.set_floor('wing', '12', delete_rows => true), lww.drop_sink('wing');
ALTER TABLE wing ATTACH PARTITION wing_away DEFAULT;
SELECT lww.create_sink('wing', 'wing', mode => 'patch', version_columns => '{ver}', deleted_when => 'value.deleted');
ALTER TABLE wing ATTACH PARTITION wing_away DEFAULT;
SELECT id, ver, a, b FROM wing ORDER BY id;

-- A soft delete clears no column, and one that is late flags nothing.
SELECT lww.drop_sink('wing', force => true);
TRUNCATE wing;
SELECT lww.create_sink('wing', 'wing', mode => 'patch', version_columns => '{ver}', deleted_when => 'value.deleted', soft_delete => 'gone');
SELECT count(wing(id, 10, '{"a":"old"}')), count(wing(id, 30, '{"b":"new"}')) FROM generate_series(1, 2) id;
ALTER TABLE wing DETACH PARTITION wing_away;
SELECT wing(1, 20, '{"deleted":true}'), wing(2, 40, '{"deleted":true}');
ALTER TABLE wing ATTACH PARTITION wing_away DEFAULT;
SELECT count(wing(id, 15, '{"a":"later"}')) FROM generate_series(1, 2) id;
SELECT id, ver, a, b, gone FROM wing ORDER BY id;
SELECT key FROM lww.tombstones('wing');

-- A constraint that is deferred is checked at once, and as the table's owner, whoever attaches.
CREATE ROLE regress_lww_warden;
ALTER TABLE wing OWNER TO regress_lww_warden;
ALTER TABLE wing_away OWNER TO regress_lww_warden;
CREATE FUNCTION wing_tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% as %', TG_OP, current_user; RETURN NULL; END $$;
CREATE CONSTRAINT TRIGGER tell AFTER UPDATE ON wing INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION wing_tell();
ALTER TABLE wing DETACH PARTITION wing_away;
SELECT wing(1, 50, '{"deleted":true}');
ALTER TABLE wing ATTACH PARTITION wing_away DEFAULT;
SELECT id, gone FROM wing ORDER BY id;
SELECT lww.drop_sink('wing');
DROP TABLE wing;
DROP ROLE regress_lww_warden;
