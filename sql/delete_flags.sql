\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE unflagged (id int PRIMARY KEY, ver bigint, v text);
SELECT lww.create_sink('unflagged', 'unflagged', version_columns => '{ver}');
SELECT lww.apply('unflagged', '{"id":1,"ver":1,"v":"live"}');

-- A record that seems to be a delete does not become a live row of nulls.
SELECT lww.apply('unflagged', '{"id":1,"ver":2,"deleted":true}');
SELECT field, try('unflagged', format('{"id":1,"ver":2,%s}', field))
FROM unnest(ARRAY['"__deleted":"true"', '"isDeleted":1', '"is_deleted":"Y"', '"op":"d"', '"type":"DELETE"', '"removed":true',
				  '"deleted_at":"2024-02-01T00:00:00Z"']) field;
SELECT lww.apply('unflagged', '{"id":1,"ver":2}', headers => '{"__op":"d"}');
TABLE unflagged;

-- These say nothing of the kind.
SELECT field, try('unflagged', format('{"id":%s,"ver":2,%s}', 10 + id, field))
FROM unnest(ARRAY['"deleted":false', '"__deleted":"false"', '"deleted":null', '"op":"u"', '"type":"D"', '"removed":1', '"active":true',
				  '"status":"deleted"', '"author":{"deleted":true}', '"deleted_at":"0001-01-01T00:00:00Z"']) WITH ORDINALITY given(field, id);

-- A deleted_when with the wrong path or the wrong word is no better than none.
SELECT lww.alter_sink('unflagged', deleted_when => 'value.deleetd');
SELECT try('unflagged', '{"id":1,"ver":2,"deleted":true}');
SELECT lww.alter_sink('unflagged', deleted_when => 'value.expird');
SELECT try('unflagged', '{"id":1,"ver":2,"expired":true}'), try('unflagged', '{"id":2,"ver":2,"expired":false}');
SELECT lww.alter_sink('unflagged', deleted_when => $$value.op = 'd'$$);
SELECT try('unflagged', '{"id":1,"ver":2,"op":"DELETE"}');
SELECT lww.alter_sink('unflagged', deleted_when => '', only_when => $$value.op IN ('u', 'd')$$);
SELECT try('unflagged', '{"id":1,"ver":2,"op":"d"}');

-- The record is kept, and lands once the sink is mended.
SELECT lww.alter_sink('unflagged', only_when => '');
SELECT * FROM lww.apply_batch('unflagged', records('{"id":1,"ver":2,"deleted":true}'));
SELECT lww.alter_sink('unflagged', deleted_when => 'value.deleted');
SELECT * FROM lww.retry('unflagged');

-- A delete that deleted_when knows of and turns down is an upsert.
SELECT lww.alter_sink('unflagged', deleted_when => $$value.op = 'd' AND value.hard$$);
SELECT try('unflagged', '{"id":3,"ver":2,"op":"d","hard":false}');

-- The flag may be beside the root.  Then ignore_fields names it by its path.
SELECT lww.alter_sink('unflagged', deleted_when => '', root => 'value.data');
SELECT lww.apply('unflagged', '{"op":"d","data":{"id":4,"ver":1}}');
SELECT lww.alter_sink('unflagged', ignore_fields => '{value.op, deleted}');
SELECT lww.apply('unflagged', '{"op":"d","data":{"id":4,"ver":1,"deleted":true}}');

-- A column that takes the flag shows that it is wanted.  The mark of a soft delete takes nothing.
CREATE TABLE flagged (id int PRIMARY KEY, ver bigint, deleted boolean);
SELECT lww.create_sink('flagged', 'flagged', version_columns => '{ver}');
SELECT try('flagged', '{"id":1,"ver":1,"deleted":true}');
SELECT lww.alter_sink('flagged', soft_delete => 'deleted');
SELECT try('flagged', '{"id":1,"ver":2,"deleted":true}');
CREATE TABLE flagged_whole (id int PRIMARY KEY, ver bigint, doc jsonb);
SELECT lww.create_sink('flagged_whole', 'flagged_whole', version_columns => '{ver}', columns => '{"doc": "value"}');
SELECT try('flagged_whole', '{"id":1,"ver":1,"deleted":true}');

-- A log has no deletes, and Debezium says itself which records are.
CREATE TABLE flagged_log (id int);
SELECT lww.create_sink('flagged_log', 'flagged_log', mode => 'append');
CALL new_debezium_sink('flagged_source');
SELECT try('flagged_log', '{"id":1,"deleted":true}'), try('flagged_source', change('c', 1, '{"id":1,"deleted":true}'));

-- The time of a delete goes by several names.
CREATE TABLE flagged_time (id int PRIMARY KEY, ver bigint);
SELECT lww.create_sink('flagged_time', 'flagged_time', version_columns => '{ver}');
SELECT name, try('flagged_time', format('{"id":1,"ver":%s,"%s":"2024-05-01T10:00:00Z"}', ver, name))
FROM unnest('{deleted,deletedOn,delete_time,deletionTimestamp,delete_after}'::text[]) WITH ORDINALITY AS given (name, ver);
