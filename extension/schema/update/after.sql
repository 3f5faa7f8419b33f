-- What an update does once every object is as a new installation has it.

DROP FUNCTION lww.add_argument;

-- An older release recorded no dependency on a sink's owner.  Its trigger does that now.
UPDATE lww.sink SET owner = owner WHERE owner::oid IN (SELECT oid FROM pg_roles);

-- No worker runs on an outdated catalog, so the sinks that have been waiting need theirs.
CREATE FUNCTION lww.wake_worker(owner oid) RETURNS void
	LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'lww_wake_worker';
SELECT lww.wake_worker(owner::oid) FROM lww.sink JOIN lww.sink_run ON sink_id = id WHERE failure IS NULL;
DROP FUNCTION lww.wake_worker;
