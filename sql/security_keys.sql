-- A superuser makes a sink for an ordinary role's table.  The code behind its key runs as that role.
CREATE ROLE regress_lww_locksmith;
CREATE SCHEMA keyed AUTHORIZATION regress_lww_locksmith;
SET search_path = keyed, public;
\pset tuples_only on
\set VERBOSITY terse
SET ROLE regress_lww_locksmith;
CREATE FUNCTION as_author() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
	ASSERT current_user = 'regress_lww_locksmith', 'run as the caller';
	RETURN 0;
END
$$;

-- Loading a partition key, which a new session has yet to do, calls the immutable functions in it.
CREATE TABLE parted (id int NOT NULL, ver int) PARTITION BY LIST ((id + as_author()));
\connect
SELECT lww.create_sink('parted', 'keyed.parted', key_columns => '{id}', version_columns => '{ver}');

-- A key's type has the role's function for its order, a cast to JSON, and a domain with a check.
SET search_path = keyed, public;
SET ROLE regress_lww_locksmith;
CREATE FUNCTION compare(a int, b int) RETURNS int IMMUTABLE LANGUAGE sql RETURN btint4cmp(a, b) + as_author();
RESET ROLE;
CREATE OPERATOR CLASS compared FOR TYPE int USING btree AS
	OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, FUNCTION 1 compare(int, int);
SET ROLE regress_lww_locksmith;
CREATE TYPE span AS RANGE (subtype = int, subtype_opclass = compared);
CREATE FUNCTION span_json(s span) RETURNS json LANGUAGE sql RETURN to_json(lower(s) + as_author());
CREATE CAST (span AS json) WITH FUNCTION span_json;
CREATE DOMAIN checked AS span CHECK (as_author() = 0);
CREATE TABLE spans (id checked PRIMARY KEY, ver int);
CREATE TABLE spans_anew (LIKE spans INCLUDING ALL);
\connect
SELECT lww.create_sink('spans', 'keyed.spans', version_columns => '{ver}', deleted_when => 'value.deleted');
SELECT * FROM lww.apply_batch('spans', records('{"id":"[1,2)","ver":1,"deleted":true}', '{"id":"[3,4)","ver":1,"deleted":true}'));

-- Moving the sink copies the tombstones, which compares their keys.
SELECT lww.alter_sink('spans', target => 'keyed.spans_anew');
SELECT key FROM lww.tombstones('spans') ORDER BY key;

SET client_min_messages = warning;
SELECT lww.drop_sink('spans');
DROP OWNED BY regress_lww_locksmith CASCADE;
DROP ROLE regress_lww_locksmith;
