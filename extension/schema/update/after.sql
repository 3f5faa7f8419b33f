-- What an update does once every object is as a new installation has it.

DROP FUNCTION lww.add_argument;

-- No worker runs on an outdated catalog, so the sinks that have been waiting need theirs.
CREATE FUNCTION lww.wake_worker(owner oid) RETURNS void
	LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'lww_wake_worker';
SELECT lww.wake_worker(owner::oid) FROM lww.sink JOIN lww.sink_run ON sink_id = id WHERE failure IS NULL;
DROP FUNCTION lww.wake_worker;
