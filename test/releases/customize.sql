-- What an administrator may have done to the extension's objects, all of which must outlast an upgrade.
REVOKE EXECUTE ON FUNCTION lww.create_sink, lww.mirror FROM PUBLIC;
GRANT EXECUTE ON FUNCTION lww.create_sink TO makers WITH GRANT OPTION;
REVOKE EXECUTE ON PROCEDURE lww.wait_for FROM PUBLIC;
REVOKE SELECT ON lww.parked FROM PUBLIC;
GRANT SELECT ON lww.parked, lww.status TO makers;
GRANT SELECT (sink) ON lww.gaps TO makers;
GRANT USAGE ON FOREIGN DATA WRAPPER lww_kafka TO makers;

CREATE VIEW dashboard AS
SELECT s.name, s.mode, t.parked_now, lww.metrics() <> '' AS has_metrics FROM lww.sinks s JOIN lww.status t ON t.sink = s.name;
CREATE FUNCTION make_and_drop(t regclass) RETURNS void LANGUAGE sql
BEGIN ATOMIC
	SELECT lww.create_sink('passing', t, mode => 'append');
	SELECT lww.alter_sink('passing', max_parked => 1);
	SELECT lww.drop_sink('passing');
END;
