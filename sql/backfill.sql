CREATE TABLE filled (id int PRIMARY KEY, ver bigint, v varchar(5) DEFAULT 'none', n int CHECK (n >= 0),
					 twice int GENERATED ALWAYS AS (2 * n) STORED);
SELECT lww.create_sink('filled', 'filled', version_columns => '{ver}', deleted_when => 'value.deleted',
					   global_versions => true);
SELECT * FROM lww.apply_batch('filled', records(
	'{"id":1,"ver":9,"v":"topic"}', '{"id":2,"ver":9,"deleted":true}', '{"id":3,"ver":1,"v":"topic"}'));

-- Rows follow the same rule as records.  Columns match by name, are cast, and take their defaults.
CALL lww.backfill('filled', 'SELECT 5.0 AS ver, id, id AS n FROM generate_series(1, 4) id');
SELECT * FROM filled ORDER BY id;

-- A row and a record that say the same are duplicates.
SELECT lww.apply('filled', '{"id":4,"ver":5,"n":4}');
CALL lww.backfill('filled', 'SELECT id, ver, v, n FROM filled');
CALL lww.backfill('filled', 'SELECT id, ver FROM filled WHERE false');

-- What does not fit is an error, and nothing is parked.
CALL lww.backfill('filled', 'SELECT 5 AS id, 1 AS version');
CALL lww.backfill('filled', 'SELECT 5 AS id, 1 AS ver, 2 AS ver');
CALL lww.backfill('filled', 'SELECT 5 AS id, 1 AS ver, 2 AS twice');
CALL lww.backfill('filled', 'SELECT 5 AS id, now() AS ver');
CALL lww.backfill('filled', 'SELECT 5 AS id');
CALL lww.backfill('filled', $$SELECT 5 AS id, 1 AS ver, 'too long' AS v$$);
CALL lww.backfill('filled', 'SELECT 5 AS id, 1 AS ver, -1 AS n');
SELECT parked_now FROM lww.status WHERE sink = 'filled';

-- The query only reads.
CALL lww.backfill('filled', 'SELECT 1; SELECT 2');
CALL lww.backfill('filled', 'DELETE FROM filled RETURNING id, ver');
CALL lww.backfill('filled', 'WITH gone AS (DELETE FROM filled RETURNING id, ver) TABLE gone');

-- A row at or below the horizon needs force.
SELECT key FROM lww.purge_tombstones('filled', '0');
CALL lww.backfill('filled', 'SELECT 6 AS id, 9 AS ver');
CALL lww.backfill('filled', 'SELECT 6 AS id, 9 AS ver', force => true);

-- A column that the query lacks must still satisfy its domain.
CREATE DOMAIN required AS text NOT NULL;
CREATE TABLE demanding (id int PRIMARY KEY, ver int, v required);
SELECT lww.create_sink('demanding', 'demanding', version_columns => '{ver}');
CALL lww.backfill('demanding', 'SELECT 1 AS id, 1 AS ver');
TABLE demanding;
