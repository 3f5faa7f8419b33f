-- The sink adds columns to a table as the table's owner, restricted and with a safe search_path, whoever calls it.
CREATE ROLE regress_lww_grower;
CREATE ROLE regress_lww_bystander;
CREATE TABLE grown (id int PRIMARY KEY);
ALTER TABLE grown OWNER TO regress_lww_grower;
CREATE FUNCTION tell_who_alters() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
	RAISE NOTICE 'altered by %, with search_path %', current_user, current_setting('search_path');
END
$$;
CREATE EVENT TRIGGER tell_who_alters ON ddl_command_start WHEN tag IN ('ALTER TABLE') EXECUTE FUNCTION tell_who_alters();

-- That is no way for another role to alter the table.
SET ROLE regress_lww_bystander;
SELECT lww.create_sink('grown', 'grown', envelope => 'debezium');
RESET ROLE;

-- First _version, and then a column for a new field.
SELECT lww.create_sink('grown', 'grown', envelope => 'debezium', on_new_field => 'add');
SELECT lww.apply('grown', change('c', 1, '{"id":1,"leaf":"green"}'));

DROP EVENT TRIGGER tell_who_alters;
SELECT lww.drop_sink('grown');
DROP TABLE grown;
DROP ROLE regress_lww_grower, regress_lww_bystander;
