\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
SET client_min_messages = warning;
CREATE FUNCTION sink_for(name text, mode text DEFAULT 'upsert') RETURNS void LANGUAGE sql
RETURN lww.create_sink(name, name::regclass, version_columns => '{ver}', deleted_when => 'value.deleted', mode => mode);

-- A table that refers to itself, here in a circle.  The row that the sink deletes is not kept.
CREATE TABLE staff (id int PRIMARY KEY, ver bigint, boss int REFERENCES staff ON DELETE CASCADE);
SELECT sink_for('staff');
SELECT in_every_order('staff', '{"id":1,"ver":1}', '{"id":2,"ver":1,"boss":1}', '{"id":3,"ver":1,"boss":2}',
					  '{"id":1,"ver":2,"deleted":true}', '{"id":1,"ver":3}');
SELECT lww.apply('staff', '{"id":1,"ver":4,"boss":3}'), lww.apply('staff', '{"id":1,"ver":5,"deleted":true}');
SELECT taken_row FROM lww.parked WHERE sink = 'staff' ORDER BY 1;

-- Partitions on both sides, with their columns in another order.
CREATE TABLE shelves (id int PRIMARY KEY, ver bigint) PARTITION BY HASH (id);
CREATE TABLE shelves_0 (ver bigint, id int NOT NULL);
ALTER TABLE shelves ATTACH PARTITION shelves_0 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE books (id int PRIMARY KEY, ver bigint, shelf int REFERENCES shelves ON DELETE CASCADE, spare int) PARTITION BY LIST (id);
CREATE TABLE books_1 (spare int REFERENCES shelves_0 ON DELETE CASCADE, shelf int, ver bigint, id int NOT NULL);
ALTER TABLE books ATTACH PARTITION books_1 FOR VALUES IN (1, 2);
CREATE TABLE books_3 PARTITION OF books DEFAULT;
SELECT sink_for('shelves'), sink_for('books'), lww.apply('shelves', '{"id":7,"ver":1}');
SELECT * FROM lww.apply_batch('books', records('{"id":1,"ver":4,"shelf":7}', '{"id":2,"ver":5,"spare":7}', '{"id":3,"ver":6,"shelf":7}'));
SELECT lww.apply('shelves', '{"id":7,"ver":2,"deleted":true}'), lww.apply('shelves', '{"id":7,"ver":3}');
SELECT * FROM lww.retry('books');
SELECT * FROM books ORDER BY id;

-- SET NULL, SET DEFAULT and ON UPDATE CASCADE do as they are told, and the row as its record had it waits.
CREATE TABLE teams (id int PRIMARY KEY, ver bigint, code text UNIQUE);
CREATE TABLE players (id int PRIMARY KEY, ver bigint, team int REFERENCES teams ON DELETE SET NULL,
	loan int DEFAULT 9 REFERENCES teams ON DELETE SET DEFAULT, code text REFERENCES teams (code) ON UPDATE CASCADE);
SELECT sink_for('teams'), sink_for('players');
SELECT * FROM lww.apply_batch('teams', records('{"id":1,"ver":1}', '{"id":2,"ver":1}', '{"id":9,"ver":1,"code":"a"}'));
SELECT * FROM lww.apply_batch('players', records('{"id":1,"ver":1,"team":1,"loan":2}', '{"id":2,"ver":1,"code":"a"}', '{"id":3,"ver":1,"code":"a"}'));
SELECT * FROM lww.apply_batch('teams', records('{"id":1,"ver":2,"deleted":true}', '{"id":2,"ver":2,"deleted":true}', '{"id":9,"ver":2,"code":"b"}'));
SELECT * FROM players ORDER BY id;
SELECT taken_row FROM lww.parked WHERE sink = 'players' ORDER BY 1;
SELECT lww.apply('players', '{"id":3,"ver":2}');
SELECT * FROM lww.apply_batch('teams', records('{"id":1,"ver":3}', '{"id":2,"ver":3}', '{"id":9,"ver":3}'));
SELECT lww.apply('teams', '{"id":3,"ver":1,"code":"a"}');
SELECT count(*) FROM lww.retry('players') WHERE outcome = 'parked';
SELECT * FROM players ORDER BY id;

-- A row that is flagged as deleted comes back flagged, and an entry of a log is appended again.
CALL new_sink('ships');
CREATE TABLE crew (id int PRIMARY KEY, ver bigint, ship int REFERENCES ships ON DELETE CASCADE, gone boolean);
CREATE TABLE logbook (ship int REFERENCES ships ON DELETE CASCADE, entry text);
SELECT lww.create_sink('crew', 'crew', version_columns => '{ver}', deleted_when => 'value.deleted', soft_delete => 'gone');
SELECT lww.create_sink('logbook', 'logbook', mode => 'append');
SELECT lww.apply('ships', '{"id":1,"ver":1}'), lww.apply('crew', '{"id":1,"ver":1,"ship":1}'), lww.apply('crew', '{"id":1,"ver":2,"deleted":true}');
SELECT * FROM lww.apply_batch('logbook', records('{"ship":1,"entry":"calm"}', '{"ship":1,"entry":"calm"}'));
SELECT lww.apply('ships', '{"id":1,"ver":2,"deleted":true}'), lww.apply('ships', '{"id":1,"ver":3}');
SELECT * FROM lww.retry('crew');
SELECT * FROM lww.retry('logbook');
TABLE crew;
TABLE logbook;

-- A row that is made of patches waits as those patches, so each column keeps its version, whichever sink wrote it.
CREATE TABLE cargo (id int PRIMARY KEY, ver bigint, ship int REFERENCES ships ON DELETE CASCADE, note text, weight int, loaded timestamptz DEFAULT now());
SELECT lww.create_sink('cargo', 'cargo', version_columns => '{ver}', mode => 'patch', exclude => '{weight}');
SELECT lww.create_sink('scales', 'cargo', version_columns => '{ver}', mode => 'patch', exclude => '{ship, note}');
SELECT lww.apply('cargo', '{"id":1,"ver":1,"ship":1,"note":"dry"}'), lww.apply('scales', '{"id":1,"ver":5,"weight":9}');
SELECT lww.apply('ships', '{"id":1,"ver":4,"deleted":true}'), lww.apply('ships', '{"id":1,"ver":5}');
SELECT taken_row FROM lww.parked WHERE sink = 'cargo' ORDER BY 1;
SELECT * FROM lww.retry('cargo');
SELECT lww.apply('cargo', '{"id":1,"ver":2,"note":"wet"}'), lww.apply('scales', '{"id":1,"ver":4,"weight":8}');
SELECT id, ver, ship, note, weight, loaded IS NOT NULL FROM cargo;

-- A row that no upserts could put back is not given up: the parent's delete waits instead.
CREATE TABLE fuel (id int PRIMARY KEY, ver bigint, ship int REFERENCES ships ON DELETE CASCADE);
SELECT sink_for('fuel', 'sequence');
SELECT count(lww.apply('ships', format('{"id":%s,"ver":1}', id))) FROM generate_series(3, 5) id;
SELECT lww.apply('fuel', '{"id":1,"ver":1,"ship":3}');
INSERT INTO crew VALUES (2, NULL, 4), (3, 1, 5);
SELECT lww.set_floor('crew', '1');
SELECT lww.apply('ships', format('{"id":%s,"ver":2,"deleted":true}', id)) FROM generate_series(3, 5) id;
SELECT kind, reason FROM lww.parked WHERE sink = 'ships' ORDER BY id;
SELECT lww.set_floor('ships', '1', delete_rows => true);

-- It turns stale if the parent is back, and lands once the child has let go.
SELECT lww.apply('ships', '{"id":4,"ver":3}'), lww.apply('fuel', '{"id":1,"ver":2,"deleted":true}');
DELETE FROM crew WHERE id = 3;
SELECT * FROM lww.retry('ships');
SELECT id FROM ships ORDER BY id;
TABLE crew;

-- An entry of a log that has been changed would be there twice if it were appended again, so the delete waits for that too.
CREATE TABLE sightings (ship int REFERENCES ships ON DELETE SET NULL);
SELECT lww.create_sink('sightings', 'sightings', mode => 'append');
SELECT lww.apply('sightings', '{"ship":1}'), lww.apply('ships', '{"id":1,"ver":6,"deleted":true}');
SELECT reason FROM lww.parked WHERE sink = 'ships';

-- A row keeps its place, and so still wins the tie that it had won, or loses one to a later record.
CREATE TABLE signals (id int PRIMARY KEY, ver timestamptz, shelf int REFERENCES shelves ON DELETE CASCADE, v text);
SELECT sink_for('signals');
CREATE FUNCTION signal(id int, place int, v text, shelf int DEFAULT NULL) RETURNS text LANGUAGE sql
RETURN lww.apply('signals', jsonb_build_object('id', id, 'ver', '2020-01-01T00:00:00Z', 'shelf', shelf, 'v', v), topic => 'signals', partition => 0, kafka_offset => place);
SELECT signal(1, 5, 'taken', 7), signal(2, 6, 'taken', 7), lww.apply('shelves', '{"id":7,"ver":4,"deleted":true}');
SELECT signal(1, 4, 'was earlier'), signal(2, 7, 'came later'), lww.apply('shelves', '{"id":7,"ver":5}');
SELECT * FROM lww.retry('signals');
SELECT id, v FROM signals ORDER BY id;
