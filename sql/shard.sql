-- A shard holds just the keys that the same partition of a hash-partitioned table would.
CREATE TABLE sharded (region text, id bigint, ver int, PRIMARY KEY (region, id));
CREATE TABLE shard_model (LIKE sharded) PARTITION BY HASH (region, id);
CREATE TABLE shard_model_1 PARTITION OF shard_model FOR VALUES WITH (MODULUS 3, REMAINDER 1);
CREATE TABLE shard_model_0 PARTITION OF shard_model FOR VALUES WITH (MODULUS 3, REMAINDER 0);
CREATE TABLE shard_model_2 PARTITION OF shard_model FOR VALUES WITH (MODULUS 3, REMAINDER 2);
INSERT INTO shard_model SELECT 'r' || n % 7, n, 1 FROM generate_series(1, 300) n;

SELECT lww.create_sink('sharded', 'sharded', version_columns => '{ver}', shard => '1/3');
SELECT * FROM lww.apply_batch('sharded', records(VARIADIC ARRAY(SELECT to_json(m)::text FROM shard_model m)));
SELECT count(*) FROM shard_model_1;
(TABLE sharded EXCEPT TABLE shard_model_1) UNION ALL (TABLE shard_model_1 EXCEPT TABLE sharded);

-- Of another shard's record only the key is converted.  One without a key is bad on every shard.
SELECT try('sharded', jsonb_set(to_jsonb(m), '{ver}', '"x"')::text) FROM shard_model_0 m LIMIT 1;
SELECT try('sharded', '{"region":"r1","ver":1}');

-- A backfill takes only the shard's rows.
CALL lww.backfill('sharded', 'SELECT region, id, 2 AS ver FROM shard_model');

-- Halving a shard leaves rows that belong elsewhere.
SELECT lww.alter_sink('sharded', shard => '4/6');
SELECT shard, workers FROM lww.sinks WHERE name = 'sharded';

SELECT lww.alter_sink('sharded', shard => '3/3');
SELECT lww.alter_sink('sharded', shard => '1 of 3');
SELECT lww.alter_sink('sharded', shard => '-1/3');
SELECT lww.alter_sink('sharded', workers => 0);
SELECT lww.alter_sink('sharded', workers => 65);

CREATE TABLE unhashable (id money PRIMARY KEY, ver int);
SELECT lww.create_sink('unhashable', 'unhashable', version_columns => '{ver}', shard => '0/2');

-- An enum hashes by an OID, on which servers do not agree.
CREATE TYPE shard_size AS ENUM ('small');
CREATE TYPE shard_box AS (n int, sizes shard_size[]);
CREATE TABLE by_enum (id shard_size PRIMARY KEY, box shard_box NOT NULL UNIQUE, ver int);
SELECT lww.create_sink('by_enum', 'by_enum', version_columns => '{ver}', shard => '0/2');
SELECT lww.create_sink('by_enum', 'by_enum', key_columns => '{box}', version_columns => '{ver}', shard => '0/2');
