CREATE ROLE regress_lww_owner;
CREATE ROLE regress_lww_other;
CREATE SCHEMA private AUTHORIZATION regress_lww_owner;
SET search_path = private, public;

-- The owner of a table needs nothing more to make a sink for it.
SET ROLE regress_lww_owner;
CALL new_sink('mine');
SELECT * FROM lww.apply_batch('mine', records('{"id":1,"ver":1,"deleted":true}', 'bad'));
GRANT USAGE ON SCHEMA private TO regress_lww_other;
GRANT ALL ON mine TO regress_lww_other;

-- Not even every privilege on the table lets another role make one, run this one or read it.
SET ROLE regress_lww_other;
SELECT lww.create_sink('theirs', 'mine', version_columns => '{ver}');
SELECT lww.apply('mine', '{"id":1,"ver":9}');
SELECT * FROM lww.apply_batch('mine', '{}');
SELECT * FROM lww.retry('mine');
SELECT lww.discard('mine', '{1}');
SELECT * FROM lww.tombstones('mine');
SELECT lww.alter_sink('mine', max_parked => 0);
SELECT lww.pause('mine');
SELECT lww.resume('mine');
SELECT lww.seek('mine', 'earliest');
SELECT lww.drop_sink('mine');
SELECT (SELECT count(*) FROM lww.sinks) AS sinks, (SELECT count(*) FROM lww.status) AS status,
	   (SELECT count(*) FROM lww.parked) AS parked,
	   (SELECT count(state) FROM generate_series(1, 999) id, lww.activity(id)) AS activity;
TABLE lww.parked_record;
TABLE lww.mine_tombstones;

-- A member of the owner may.
RESET ROLE;
GRANT regress_lww_owner TO regress_lww_other;
SET ROLE regress_lww_other;
SELECT lww.apply('mine', '{"id":1,"ver":9}');
SELECT sink, kind FROM lww.parked;

-- The table's own privileges count, though no statement is run.
SET ROLE regress_lww_owner;
REVOKE UPDATE ON mine FROM regress_lww_owner;
SELECT lww.apply('mine', '{"id":1,"ver":10}');
GRANT UPDATE ON mine TO regress_lww_owner;

-- Whoever calls, a trigger runs as the table's owner, and cannot become the caller.
CREATE FUNCTION sign() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	IF NEW.v = 'escape' THEN
		RESET ROLE;
	END IF;
	NEW.v = current_user;
	RETURN NEW;
END
$$;
CREATE TRIGGER sign BEFORE INSERT ON mine FOR EACH ROW EXECUTE FUNCTION sign();
RESET ROLE;
SELECT lww.apply('mine', '{"id":2,"ver":1}');
SELECT try('mine', '{"id":3,"ver":1,"v":"escape"}');
SELECT v FROM mine WHERE id > 1;

-- A sink stops serving a table that its owner has lost.
ALTER TABLE mine OWNER TO CURRENT_USER;
SET ROLE regress_lww_owner;
SELECT try('mine', '{"id":4,"ver":1}');

RESET ROLE;
SET client_min_messages = warning;
SELECT lww.drop_sink('mine', force => true);
DROP OWNED BY regress_lww_owner, regress_lww_other CASCADE;
DROP ROLE regress_lww_owner, regress_lww_other;
