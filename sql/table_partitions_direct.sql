-- A batch goes straight to the partitions, whatever their depth, number and order of columns.
CREATE TABLE routed (id int PRIMARY KEY, ver bigint, v text CHECK (v <> 'bad')) PARTITION BY RANGE (id);
CREATE TABLE routed_low (v text CONSTRAINT routed_v_check CHECK (v <> 'bad'), gone int, ver bigint, id int NOT NULL);
ALTER TABLE routed_low DROP COLUMN gone;
ALTER TABLE routed ATTACH PARTITION routed_low FOR VALUES FROM (0) TO (10);
CREATE TABLE routed_high PARTITION OF routed FOR VALUES FROM (10) TO (5000) PARTITION BY HASH (id);
DO $$ BEGIN
	FOR n IN 0..139 LOOP
		EXECUTE format('CREATE TABLE routed_%s PARTITION OF routed_high FOR VALUES WITH (MODULUS 140, REMAINDER %1$s)', n);
	END LOOP;
END $$;
SELECT lww.create_sink('routed', 'routed', version_columns => '{ver}', deleted_when => 'value.deleted');

-- Key 9000 has no partition: its delete needs none, and the upsert of 9001 waits.
SELECT in_every_order('routed', '{"id":1,"ver":1,"v":"old"}', '{"id":1,"ver":2,"v":"new"}',
	'{"id":2,"ver":1,"v":"gone"}', '{"id":2,"ver":2,"deleted":true}', '{"id":11,"ver":1,"v":"high"}',
	'{"id":9000,"ver":1,"deleted":true}', '{"id":9001,"ver":1}', '{"id":3,"ver":1,"v":"bad"}');
TABLE routed_low;

-- Two records for each key cost one write.
BEGIN;
SELECT * FROM lww.apply_batch('routed', records(VARIADIC ARRAY(
	SELECT format('{"id":%s,"ver":%s,"v":"%2$s"}', id, ver) FROM generate_series(1, 2) ver, generate_series(100, 1099) id)));
SELECT sum(n_tup_ins) >= 1000 AS inserted, sum(n_tup_upd) < 10 AS not_updated
FROM pg_stat_xact_user_tables WHERE relname LIKE 'routed\_%' AND schemaname = 'public';
COMMIT;
SELECT v, count(*) FROM routed WHERE id >= 100 GROUP BY v;

-- A trigger on one partition sees every record.
CREATE FUNCTION say_routed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', NEW.v; RETURN NULL; END $$;
CREATE TRIGGER say AFTER UPDATE ON routed_low FOR EACH ROW EXECUTE FUNCTION say_routed();
SELECT * FROM lww.apply_batch('routed', records('{"id":1,"ver":3,"v":"a"}', '{"id":1,"ver":4,"v":"b"}'));

-- A target that is itself a partition takes no row outside its own bounds.
CREATE TABLE regions (id int NOT NULL, ver bigint, region text) PARTITION BY LIST (region);
CREATE TABLE regions_eu PARTITION OF regions FOR VALUES IN ('eu');
CREATE TABLE regions_rest PARTITION OF regions (PRIMARY KEY (id)) DEFAULT PARTITION BY RANGE (id);
CREATE TABLE regions_rest_all PARTITION OF regions_rest DEFAULT;
SELECT lww.create_sink('regions_rest', 'regions_rest', version_columns => '{ver}');
SELECT * FROM lww.apply_batch('regions_rest', records('{"id":1,"ver":1,"region":"eu"}', '{"id":2,"ver":1,"region":"us"}'));
TABLE regions_rest;
