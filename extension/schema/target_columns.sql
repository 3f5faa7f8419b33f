-- The past of a target's columns, without which its rows would be misread.  A column has a row here
-- once a sink writes it.  A target that release 0.1 has made has none until something changes.

-- since 0.2
CREATE TABLE lww.target_column (
	target_id int,
	name text,
	is_shared boolean NOT NULL, -- one sink has written it while another left it out
	is_late boolean NOT NULL, -- rows were written before it was, so a row's version says nothing about it
	is_omitted boolean, -- do records usually leave it to its default?  Null until one has told
	PRIMARY KEY (target_id, name)
);
COMMENT ON TABLE lww.target_column IS 'internal: what the sinks of one table remember about its columns';
SELECT pg_extension_config_dump('lww.target_column', '');

CREATE FUNCTION lww.prepare_patches() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_prepare_patches';
COMMENT ON FUNCTION lww.prepare_patches IS 'internal: converts the values that wait aside for a column which gets another type';

-- since 0.2
CREATE EVENT TRIGGER lww_prepare_patches ON ddl_command_start WHEN tag IN ('ALTER TABLE')
	EXECUTE FUNCTION lww.prepare_patches();
COMMENT ON EVENT TRIGGER lww_prepare_patches IS 'converts the values that wait aside for a column which gets another type';
ALTER EVENT TRIGGER lww_prepare_patches ENABLE ALWAYS;

CREATE FUNCTION lww.follow_patches() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_follow_patches';
COMMENT ON FUNCTION lww.follow_patches IS 'internal: keeps what waits aside in step with an altered table or type';

-- since 0.2
CREATE EVENT TRIGGER lww_follow_patches ON ddl_command_end
	WHEN tag IN ('ALTER TABLE', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW', 'ALTER FOREIGN TABLE', 'ALTER TYPE', 'ALTER DOMAIN')
	EXECUTE FUNCTION lww.follow_patches();
COMMENT ON EVENT TRIGGER lww_follow_patches IS 'keeps what waits aside in step with an altered table or type';
ALTER EVENT TRIGGER lww_follow_patches ENABLE ALWAYS;
