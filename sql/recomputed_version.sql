\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE rescaled (id int PRIMARY KEY, ver int, shift int);
SELECT lww.create_sink('rescaled', 'rescaled', version_columns => '{ver}', deleted_when => 'value.deleted', global_versions => true);

-- With nothing to convert, any change will do.
ALTER TABLE rescaled ALTER ver TYPE smallint USING shift + random();
SELECT lww.apply('rescaled', '{"id":3,"ver":3,"deleted":true}');
SELECT key FROM lww.purge_tombstones('rescaled', '0');
SELECT lww.apply('rescaled', '{"id":1,"ver":5,"deleted":true}'), lww.set_floor('rescaled', '2'), lww.forget('rescaled', '2', block => true);

-- Tombstones, the floor and the horizon get new values as the rows do.  An erasure stays one.
ALTER TABLE rescaled ALTER ver TYPE bigint USING coalesce(ver, 0) * 1000;
SELECT floor, horizon FROM lww.sinks WHERE name = 'rescaled';
SELECT id, ver, lww.apply('rescaled', jsonb_build_object('id', id, 'ver', ver))
FROM (VALUES (1, 4000), (2, 9000), (3, 2000), (3, 3000), (4, 3001)) t(id, ver);

-- What cannot be done to them is refused.
ALTER TABLE rescaled ALTER ver TYPE bigint USING ver + shift;
\set VERBOSITY terse
ALTER TABLE rescaled ALTER ver TYPE bigint USING ver + random();
ALTER TABLE rescaled ALTER ver TYPE bigint USING nullif(ver, 5000);
ALTER TABLE rescaled ALTER id TYPE int USING id / 4;
\set VERBOSITY default

-- A key and a version change together, also while the table has no sink.  Times are in the session's zone.
SELECT lww.discard('rescaled', array_agg(id)) FROM lww.parked WHERE sink = 'rescaled';
SELECT lww.drop_sink('rescaled');
SET TimeZone = 'Asia/Tokyo';
SET DateStyle = ISO;
ALTER TABLE rescaled ALTER id TYPE text COLLATE "C" USING 'k' || rescaled.id, ALTER ver TYPE timestamp USING to_timestamp(ver);
ALTER TABLE rescaled ALTER ver TYPE timestamptz, ALTER id TYPE text COLLATE "POSIX";
SELECT lww.create_sink('rescaled', 'rescaled', version_columns => '{ver}');
SELECT floor, horizon FROM lww.sinks WHERE name = 'rescaled';
SELECT key, version FROM lww.tombstones('rescaled') ORDER BY key;

-- A narrower type rounds them as it rounds the rows.
CREATE TABLE coarsened (id numeric(3, 2) PRIMARY KEY, ver int);
SELECT lww.create_sink('coarsened', 'coarsened', version_columns => '{ver}', deleted_when => 'value.deleted');
SELECT lww.apply('coarsened', '{"id":1.26,"ver":2,"deleted":true}');
ALTER TABLE coarsened ALTER id TYPE numeric(3, 1);
SELECT lww.apply('coarsened', '{"id":1.3,"ver":1}');

-- The versions of a patched row's columns follow, and so does the key of a patch that waits.
CALL new_patch_sink('regraded', 'a text NOT NULL, b text');
SELECT in_every_order('regraded', '{"id":1,"ver":1,"a":"1"}', '{"id":1,"ver":3,"b":"3"}', '{"id":2,"ver":3,"b":"3"}');
ALTER TABLE regraded ALTER ver TYPE numeric USING ver * 1000, ALTER id TYPE bigint USING id + 10;
SELECT in_every_order('regraded', '{"id":11,"ver":500,"a":"old"}', '{"id":12,"ver":2000,"a":"2","b":"old"}');

-- So do the values that are on their way to a new key.
CALL new_debezium_sink('relabelled', 'big text');
SELECT lww.apply('relabelled', change('c', 1, '{"id":1,"big":"kept"}')), leave('relabelled', 2, 1, 2);
ALTER TABLE relabelled ALTER id TYPE bigint USING id + 10;
SELECT arrive('relabelled', 2, 11, 12);
SELECT id, big FROM relabelled;

-- A buffered delta would keep its old number.
CALL new_ledger('recounted');
SELECT lww.apply('recounted', delta(1, 2));
ALTER TABLE recounted ALTER seq TYPE bigint USING seq + 1;
ALTER TABLE recounted ALTER seq TYPE int, ALTER id TYPE text;
SELECT lww.apply('recounted', delta(1, 1));
TABLE recounted;

-- The keys of a shard must hash as they did.
CALL new_sink('rehashed');
SELECT lww.alter_sink('rehashed', shard => '0/1');
ALTER TABLE rehashed ALTER id TYPE bigint;
ALTER TABLE rehashed ALTER id TYPE text;

-- A key that takes over another's value is not judged by that one's deltas.
CALL new_ledger('displaced');
SELECT lww.apply('displaced', delta(1, 1, 10)), lww.apply('displaced', delta(2, 1, 20));
ALTER TABLE displaced ALTER id TYPE int USING id + 1;
SELECT lww.apply('displaced', delta(2, 1, 10));
