-- The event triggers by which the extension learns of users' DDL.

CREATE FUNCTION lww.follow_drop() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_follow_drop';
COMMENT ON FUNCTION lww.follow_drop IS 'internal: fails the sinks of a dropped table';

CREATE EVENT TRIGGER lww_follow_drop ON sql_drop EXECUTE FUNCTION lww.follow_drop();
COMMENT ON EVENT TRIGGER lww_follow_drop IS 'fails the sinks of a dropped table';
ALTER EVENT TRIGGER lww_follow_drop ENABLE ALWAYS;

CREATE FUNCTION lww.follow_alter() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_follow_alter';
COMMENT ON FUNCTION lww.follow_alter IS 'internal: keeps sinks in step with an altered table';

CREATE EVENT TRIGGER lww_follow_alter ON ddl_command_end
	WHEN tag IN ('ALTER TABLE', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW', 'ALTER FOREIGN TABLE')
	EXECUTE FUNCTION lww.follow_alter();
COMMENT ON EVENT TRIGGER lww_follow_alter IS 'keeps sinks in step with an altered table';
ALTER EVENT TRIGGER lww_follow_alter ENABLE ALWAYS;

CREATE FUNCTION lww.follow_attach() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_follow_attach';
COMMENT ON FUNCTION lww.follow_attach IS 'internal: applies a table''s deletes to a partition that joins it';

-- since 0.2
CREATE EVENT TRIGGER lww_follow_attach ON ddl_command_end WHEN tag IN ('ALTER TABLE')
	EXECUTE FUNCTION lww.follow_attach();
COMMENT ON EVENT TRIGGER lww_follow_attach IS 'applies a table''s deletes to a partition that joins it';
ALTER EVENT TRIGGER lww_follow_attach ENABLE ALWAYS;

CREATE FUNCTION lww.guard_servers() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_guard_servers';
COMMENT ON FUNCTION lww.guard_servers IS 'internal: refuses to drop a server that a sink uses';

-- since 0.2
CREATE EVENT TRIGGER lww_guard_servers ON sql_drop EXECUTE FUNCTION lww.guard_servers();
COMMENT ON EVENT TRIGGER lww_guard_servers IS 'refuses to drop a server that a sink uses';
ALTER EVENT TRIGGER lww_guard_servers ENABLE ALWAYS;

CREATE FUNCTION lww.follow_server() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_follow_server';
COMMENT ON FUNCTION lww.follow_server IS 'internal: gives sinks the new name of their server';

-- since 0.2
CREATE EVENT TRIGGER lww_follow_server ON ddl_command_end WHEN tag IN ('ALTER SERVER')
	EXECUTE FUNCTION lww.follow_server();
COMMENT ON EVENT TRIGGER lww_follow_server IS 'gives sinks the new name of their server';
ALTER EVENT TRIGGER lww_follow_server ENABLE ALWAYS;

CREATE FUNCTION lww.drop_owned() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_drop_owned';
COMMENT ON FUNCTION lww.drop_owned IS 'internal: drops a role''s sinks along with its tables';

-- since 0.2
CREATE EVENT TRIGGER lww_drop_owned ON ddl_command_start WHEN tag IN ('DROP OWNED')
	EXECUTE FUNCTION lww.drop_owned();
COMMENT ON EVENT TRIGGER lww_drop_owned IS 'drops a role''s sinks along with its tables';
ALTER EVENT TRIGGER lww_drop_owned ENABLE ALWAYS;

CREATE FUNCTION lww.record_dependencies() RETURNS trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_record_dependencies';
COMMENT ON FUNCTION lww.record_dependencies IS 'internal: records what a sink or a table''s entry depends on';

-- since 0.2
-- These are triggers so that they also see the rows which a restore loads.
CREATE TRIGGER record_dependencies AFTER INSERT OR DELETE OR UPDATE OF owner ON lww.sink
	FOR EACH ROW EXECUTE FUNCTION lww.record_dependencies();
ALTER TABLE lww.sink ENABLE ALWAYS TRIGGER record_dependencies;
CREATE TRIGGER record_dependencies AFTER INSERT ON lww.target
	FOR EACH ROW EXECUTE FUNCTION lww.record_dependencies();
ALTER TABLE lww.target ENABLE ALWAYS TRIGGER record_dependencies;

CREATE FUNCTION lww.keep_private() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_keep_private';
COMMENT ON FUNCTION lww.keep_private IS 'internal: takes back privileges on the tables in the schema lww';

-- since 0.2
CREATE EVENT TRIGGER lww_keep_private ON ddl_command_end WHEN tag IN ('CREATE TABLE', 'GRANT', 'REVOKE')
	EXECUTE FUNCTION lww.keep_private();
COMMENT ON EVENT TRIGGER lww_keep_private IS 'takes back privileges on the tables in the schema lww';
ALTER EVENT TRIGGER lww_keep_private ENABLE ALWAYS;

-- since 0.2
CREATE EVENT TRIGGER lww_skip_private ON ddl_command_start WHEN tag IN ('GRANT')
	EXECUTE FUNCTION lww.keep_private();
COMMENT ON EVENT TRIGGER lww_skip_private IS 'leaves the tables in the schema lww out of a GRANT';
ALTER EVENT TRIGGER lww_skip_private ENABLE ALWAYS;

CREATE FUNCTION lww.complete_signatures() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_complete_signatures';
COMMENT ON FUNCTION lww.complete_signatures IS 'internal: lets an older dump name a function that has gained arguments';

-- since 0.2
CREATE EVENT TRIGGER lww_complete_signatures ON ddl_command_start WHEN tag IN ('GRANT', 'REVOKE')
	EXECUTE FUNCTION lww.complete_signatures();
COMMENT ON EVENT TRIGGER lww_complete_signatures IS 'lets an older dump name a function that has gained arguments';
ALTER EVENT TRIGGER lww_complete_signatures ENABLE ALWAYS;
