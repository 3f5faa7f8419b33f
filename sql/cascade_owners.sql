\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
SET client_min_messages = warning;
-- The parent's owner has no privilege on the child, whose policy hides every row even from its own owner.
CREATE ROLE regress_lww_landlord;
CREATE ROLE regress_lww_tenant;
CREATE SCHEMA let AUTHORIZATION regress_lww_tenant;
CALL new_sink('houses');
ALTER TABLE houses OWNER TO regress_lww_landlord;
SELECT lww.alter_sink('houses', owner => 'regress_lww_landlord');
GRANT REFERENCES ON houses TO regress_lww_tenant;
SET ROLE regress_lww_tenant;
CREATE FUNCTION let.tell(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
	IF current_user <> 'regress_lww_tenant' THEN
		RAISE 'the tenant''s code runs as %', current_user;
	END IF;
	RETURN $1;
END $$;
CREATE TABLE let.rooms (id int PRIMARY KEY, ver bigint, house int REFERENCES houses ON DELETE CASCADE, secret text, floor int DEFAULT let.tell(0));
CREATE INDEX ON let.rooms ((house + let.tell(1)));
RESET ROLE;
SELECT lww.create_sink('rooms', 'let.rooms', version_columns => '{ver}');
SELECT lww.alter_sink('rooms', owner => 'regress_lww_tenant');
SELECT lww.apply('houses', '{"id":1,"ver":1}'), lww.apply('rooms', '{"id":1,"ver":1,"house":1,"secret":"key under the mat"}');
ALTER TABLE let.rooms ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;

-- The row is kept all the same.  The child's code runs as its owner, who alone sees the row.
GRANT USAGE ON SCHEMA lww TO regress_lww_landlord, regress_lww_tenant;
SET ROLE regress_lww_landlord;
SELECT lww.apply('houses', '{"id":1,"ver":2,"deleted":true}'), lww.apply('houses', '{"id":1,"ver":3}');
SELECT count(*) FROM lww.parked;
SET ROLE regress_lww_tenant;
SELECT sink, taken_row FROM lww.parked;
ALTER TABLE let.rooms DISABLE ROW LEVEL SECURITY;
SELECT * FROM lww.retry('rooms');
RESET ROLE;

-- A sink's owner who has lost the table is not shown its rows.
CREATE OR REPLACE FUNCTION let.tell(int) RETURNS int IMMUTABLE LANGUAGE sql RETURN $1;
ALTER TABLE let.rooms OWNER TO CURRENT_USER;
SELECT lww.apply('houses', '{"id":1,"ver":4,"deleted":true}');
SELECT sink, reason FROM lww.parked WHERE sink IN ('houses', 'rooms');

SELECT lww.discard(sink, ARRAY[id]) FROM lww.parked WHERE sink = 'houses';
SELECT lww.drop_sink('houses'), lww.drop_sink('rooms');
DROP TABLE let.rooms, houses;
DROP OWNED BY regress_lww_landlord, regress_lww_tenant;
DROP ROLE regress_lww_landlord, regress_lww_tenant;
