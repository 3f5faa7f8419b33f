-- Default privileges give nobody anything on the extension's relations, and take nothing away.
CREATE ROLE regress_lww_reporting;
CREATE ROLE regress_lww_clerk;
SELECT current_database() AS home \gset
CREATE DATABASE regress_lww_defaults;
\connect regress_lww_defaults
\pset tuples_only on
GRANT CREATE ON SCHEMA public TO regress_lww_clerk;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO regress_lww_reporting;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO regress_lww_reporting;
ALTER DEFAULT PRIVILEGES FOR ROLE regress_lww_clerk GRANT SELECT ON TABLES TO PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE regress_lww_clerk REVOKE TRUNCATE ON TABLES FROM regress_lww_clerk;
CREATE EXTENSION lww_sink;
SET ROLE regress_lww_clerk;
CREATE TABLE salaries (id int PRIMARY KEY, ver int);
SELECT lww.create_sink('salaries', 'salaries', version_columns => '{ver}');
SELECT has_table_privilege('lww.salaries_tombstones', 'TRUNCATE');
RESET ROLE;

-- All that anyone but an owner has is the right to read the views.
CREATE VIEW granted AS
SELECT relkind, grantee::regrole, privilege_type
FROM (SELECT relkind, relowner, relacl AS acl FROM pg_class WHERE relnamespace = 'lww'::regnamespace
	  UNION ALL SELECT relkind, relowner, attacl FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
	  WHERE relnamespace = 'lww'::regnamespace) lists, aclexplode(acl)
WHERE grantee <> relowner GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;
TABLE granted;
SET ROLE regress_lww_reporting;
TABLE lww.parked_record;
TABLE lww.salaries_tombstones;
SELECT nextval('lww.revision');
RESET ROLE;

-- A restore creates tombstone tables by itself, and a dump of release 0.1 may grant what it had by default.
CREATE TABLE lww.restored_tombstones (key_1 int);
GRANT SELECT ON lww.parked_record TO regress_lww_reporting;
\set VERBOSITY terse
GRANT SELECT (key_1) ON lww.salaries_tombstones TO regress_lww_reporting;
GRANT ALL ON SEQUENCE lww.revision TO regress_lww_reporting;
TABLE granted;

-- A GRANT on the whole schema takes effect on its views alone.
SET client_min_messages = error;
GRANT SELECT ON ALL TABLES IN SCHEMA lww TO regress_lww_reporting;
TABLE granted;

-- Nothing but those keeps the role from being dropped.
REVOKE ALL ON ALL TABLES IN SCHEMA lww, public FROM regress_lww_reporting;
ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM regress_lww_reporting;
ALTER DEFAULT PRIVILEGES REVOKE ALL ON SEQUENCES FROM regress_lww_reporting;
DROP ROLE regress_lww_reporting;

\connect :home
DROP DATABASE regress_lww_defaults;
DROP ROLE regress_lww_clerk;
