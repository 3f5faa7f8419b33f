-- Stores what release 0.1 cannot.  It runs after fill.sql, once the database has this version.

-- The step that CHANGELOG.md gives for a version that is a time, and a tie that is parked.
ALTER TABLE "Old Things" ADD IF NOT EXISTS _place text;
SELECT lww.apply('things', '{"name": "tied", "shade": "red", "at": "2006-01-01", "gone": true}', topic => 't', partition => 0, kafka_offset => 1);
SELECT lww.apply('things', '{"name": "tied", "shade": "red", "at": "2006-01-01"}', topic => 't', partition => 0, kafka_offset => 2);

-- A sink of this version, beside those of an older one.
CREATE TABLE newcomer (id int PRIMARY KEY, v int);
SELECT lww.create_sink('newcomer', 'newcomer', version_columns => '{v}', deleted_when => 'value.deleted');
SELECT lww.apply('newcomer', '{"id": 1, "v": 1, "deleted": true}');

-- A row that a cascade has taken, and that waits for its parent.
CREATE TABLE follower (id int PRIMARY KEY, v int, newcomer int REFERENCES newcomer ON DELETE CASCADE);
SELECT lww.create_sink('follower', 'follower', version_columns => '{v}');
SELECT lww.apply('newcomer', '{"id": 2, "v": 1}');
SELECT lww.apply('follower', '{"id": 1, "v": 1, "newcomer": 2}');
SELECT lww.apply('newcomer', '{"id": 2, "v": 2, "deleted": true}');

-- The digest of a delta, and how a log's events are read.
CREATE TABLE counted (id int PRIMARY KEY, seq int, total int);
SELECT lww.create_sink('counted', 'counted', version_columns => '{seq}', mode => 'sequence');
SELECT lww.apply('counted', jsonb_build_object('id', 1, 'seq', 1, 'total', n)) FROM generate_series(1, 2) n;
CREATE TABLE happened (id int PRIMARY KEY, what text);
SELECT lww.create_sink('happened', 'happened', mode => 'append');
SELECT lww.apply('happened', '{"id": 1, "what": "first"}');

-- A table that has no sink, and remembers a skipped number.
CREATE TABLE orphan (id int PRIMARY KEY, seq int);
SELECT lww.create_sink('orphan', 'orphan', version_columns => '{seq}', mode => 'sequence');
SELECT lww.apply('orphan', '{"id": 1, "seq": 2}');
SELECT lww.skip_gap('orphan', '1');
SELECT lww.drop_sink('orphan');

-- A count of the records that lack the path of only_when.
CREATE TABLE chooser (id int PRIMARY KEY, v int);
SELECT lww.create_sink('chooser', 'chooser', version_columns => '{v}', only_when => 'value.wanted');
SELECT lww.apply('chooser', '{"id": 1, "v": 1}');

-- A column that came after a patched row, and a value that a record gave in place of a default's.
CREATE TABLE latecomer (id int PRIMARY KEY, v int, a text);
SELECT lww.create_sink('latecomer', 'latecomer', version_columns => '{v}', mode => 'patch');
SELECT lww.apply('latecomer', '{"id": 1, "v": 2, "a": "first"}');
ALTER TABLE latecomer ADD b text;
ALTER TABLE newcomer ADD seen date DEFAULT current_date;
SELECT lww.apply('newcomer', '{"id": 3, "v": 1, "seen": "2001-01-01"}');
