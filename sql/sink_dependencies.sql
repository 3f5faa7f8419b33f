\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE ROLE regress_lww_needed;
CREATE ROLE regress_lww_next;
CREATE SERVER needed FOREIGN DATA WRAPPER lww_kafka
	OPTIONS ("bootstrap.servers" 'localhost:9092', "schema.registry.url" 'http://localhost:8081');
CALL new_sink('reliant');
SELECT lww.alter_sink('reliant', server => 'needed');

-- A sink keeps its server, whatever that is called.
DROP SERVER needed;
ALTER SERVER needed RENAME TO still_needed;
SELECT server FROM lww.sinks WHERE name = 'reliant';
\set VERBOSITY terse
SET client_min_messages = warning;
DROP SERVER still_needed CASCADE;
ALTER SERVER still_needed OWNER TO regress_lww_next;
DROP OWNED BY regress_lww_next;

-- But not from going with the extension, or once the sink has lost its table.
BEGIN;
DROP EXTENSION lww_sink CASCADE;
ROLLBACK;
BEGIN;
DROP TABLE reliant;
DROP SERVER still_needed;
ROLLBACK;
SELECT lww.alter_sink('reliant', server => '');
DROP SERVER still_needed;
\set VERBOSITY default

-- A sink keeps its owner, even one that has nothing else.
CALL new_sink('reliant_too');
GRANT regress_lww_next TO regress_lww_needed;
ALTER TABLE reliant OWNER TO regress_lww_needed;
ALTER TABLE reliant_too OWNER TO regress_lww_next;
SELECT lww.alter_sink(name, owner => 'regress_lww_needed') FROM unnest('{reliant,reliant_too}'::text[]) name;
REASSIGN OWNED BY regress_lww_needed TO regress_lww_next;
DROP OWNED BY regress_lww_needed;
SELECT lww.alter_sink('reliant', owner => 'regress_lww_next');
DROP ROLE regress_lww_needed;
SELECT lww.drop_sink('reliant_too');
DROP ROLE regress_lww_needed;

-- DROP OWNED takes a role's sinks along with its tables.
SET ROLE regress_lww_next;
DROP OWNED BY regress_lww_next;
RESET ROLE;
SELECT count(*) FROM lww.sinks WHERE name = 'reliant';
DROP ROLE regress_lww_next;

-- The function that records all this does nothing for other tables.
CREATE TABLE impostor (owner oid);
CREATE TRIGGER impostor AFTER INSERT ON impostor FOR EACH ROW EXECUTE FUNCTION lww.record_dependencies();
INSERT INTO impostor VALUES (1);
