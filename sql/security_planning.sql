-- Merely planning a query, or reading an index's predicate, runs the immutable functions in it.
CREATE ROLE regress_lww_planner;
CREATE SCHEMA planned AUTHORIZATION regress_lww_planner;
SET search_path = planned, public;
SET ROLE regress_lww_planner;
CREATE FUNCTION only_as_author() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
	ASSERT current_user = 'regress_lww_planner', 'run as the caller';
	RETURN 0;
END
$$;
CALL new_sink('folded');
SELECT lww.apply('folded', '{"id":1,"ver":5,"deleted":true}');
CREATE TABLE folded_anew (LIKE folded INCLUDING ALL);
CREATE UNIQUE INDEX ON folded_anew (id) WHERE ver > only_as_author();
CREATE STATISTICS folded_keys ON (key_1 + only_as_author()) FROM lww.folded_tombstones;

-- A new session has cached nothing.  A superuser moves the sink, and runs none of them.
\connect
SELECT lww.alter_sink('folded', target => 'planned.folded_anew');
SELECT lww.apply('folded', '{"id":1,"ver":4}');

SET client_min_messages = warning;
SELECT lww.drop_sink('folded');
DROP OWNED BY regress_lww_planner CASCADE;
DROP ROLE regress_lww_planner;
