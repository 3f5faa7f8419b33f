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
