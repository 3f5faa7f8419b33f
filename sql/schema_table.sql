\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CALL new_sink('roaming');
SELECT in_every_order('roaming', '{"id":1,"ver":5}', '{"id":2,"ver":5,"deleted":true}');

-- The sink follows its table, and not the name.
CREATE SCHEMA abroad;
ALTER TABLE roaming RENAME TO arrived;
ALTER TABLE arrived SET SCHEMA abroad;
CREATE TABLE roaming (LIKE abroad.arrived INCLUDING ALL);
SELECT in_every_order('roaming', '{"id":3,"ver":1}');
SELECT count(*) FROM roaming;

-- TRUNCATE takes the rows with their versions, and leaves the tombstones.
TRUNCATE abroad.arrived;
SELECT in_every_order('roaming', '{"id":1,"ver":1}', '{"id":2,"ver":1}');

-- Without its key, or its table, the sink says so.
ALTER TABLE abroad.arrived DROP CONSTRAINT roaming_pkey;
SELECT try('roaming', '{"id":1,"ver":9}');
DROP TABLE abroad.arrived;
SELECT state, last_error FROM lww.status WHERE sink = 'roaming';
SELECT try('roaming', '{"id":1,"ver":9}');
SELECT lww.alter_sink('roaming', target => 'roaming');
SELECT lww.apply('roaming', '{"id":1,"ver":9}');
