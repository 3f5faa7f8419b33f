\pset format unaligned
\pset tuples_only on
CREATE ROLE regress_lww_elder;
CREATE ROLE regress_lww_heir;
CREATE FUNCTION as_whom(bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'running as %', current_user; RETURN $1; END $$;
CREATE TABLE forebear (n bigint);
CALL new_patch_sink('offspring', 'needed text NOT NULL, n bigint');
ALTER TABLE offspring INHERIT forebear;
SELECT lww.apply('offspring', '{"id":1,"ver":1,"n":1}'), lww.apply('offspring', '{"id":2,"ver":1,"deleted":true}');
ALTER TABLE forebear OWNER TO regress_lww_elder;
ALTER TABLE offspring OWNER TO regress_lww_heir;

-- USING runs as the owner of what it converts.  So it does not run for one who owns only a table above,
SET ROLE regress_lww_elder;
ALTER TABLE forebear ALTER n TYPE bigint USING as_whom(n);
RESET ROLE;

-- or who has got the table without its tombstones.
ALTER TABLE lww.offspring_tombstones ADD CHECK (key_1 > 0);
ALTER TABLE offspring OWNER TO regress_lww_elder;
SET ROLE regress_lww_elder;
ALTER TABLE forebear ALTER n TYPE bigint USING as_whom(n);
ALTER TABLE offspring ALTER id TYPE bigint USING as_whom(id);
RESET ROLE;
ALTER TABLE lww.offspring_tombstones OWNER TO regress_lww_elder;
SET ROLE regress_lww_elder;
ALTER TABLE forebear ALTER n TYPE bigint USING as_whom(n);
RESET ROLE;

-- A change to a domain concerns only the tables that have it, or one that is based on it.
CREATE DOMAIN unrelated AS int;
CREATE DOMAIN basis AS int;
CREATE DOMAIN related AS basis;
ALTER TABLE offspring ADD r related;
BEGIN;
ALTER DOMAIN unrelated SET DEFAULT 1;
SELECT count(*) > 0 FROM pg_locks WHERE relation = 'lww.offspring_tombstones'::regclass AND pid = pg_backend_pid();
ALTER DOMAIN basis SET DEFAULT 1;
SELECT count(*) > 0 FROM pg_locks WHERE relation = 'lww.offspring_tombstones'::regclass AND pid = pg_backend_pid();
ROLLBACK;

SET client_min_messages = warning;
SELECT lww.drop_sink('offspring', force => true);
DROP TABLE offspring, forebear;
DROP ROLE regress_lww_elder, regress_lww_heir;

-- A table that has never had a patch is altered without a look at its tombstones.
CALL new_sink('unpatched');
SELECT lww.apply('unpatched', '{"id":1,"ver":1,"deleted":true}');
BEGIN;
SELECT pg_stat_get_xact_numscans('lww.unpatched_tombstones'::regclass) AS scans \gset
ALTER TABLE unpatched ALTER v SET DEFAULT '';
SELECT pg_stat_get_xact_numscans('lww.unpatched_tombstones'::regclass) - :scans;
ROLLBACK;
