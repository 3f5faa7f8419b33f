-- What is remembered of deleted keys.

CREATE FUNCTION lww.tombstones(sink text)
	RETURNS TABLE (key jsonb, version jsonb, deleted_at timestamptz)
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_tombstones';
COMMENT ON FUNCTION lww.tombstones IS 'the keys whose newest record is a delete';

CREATE FUNCTION lww.purge_tombstones(sink text, older_than interval, force boolean DEFAULT false)
	RETURNS TABLE (key jsonb, version jsonb, deleted_at timestamptz)
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_purge_tombstones';
COMMENT ON FUNCTION lww.purge_tombstones IS 'remove old tombstones, and return them';

CREATE FUNCTION lww.set_floor(sink text, version jsonb, delete_rows boolean DEFAULT false) RETURNS bigint
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_set_floor';
COMMENT ON FUNCTION lww.set_floor IS 'block all records at or below a version; returns how many rows it deleted';

CREATE FUNCTION lww.forget(sink text, key jsonb, block boolean DEFAULT false) RETURNS boolean
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_forget';
COMMENT ON FUNCTION lww.forget IS 'remove all that is stored about a key; returns whether there was anything';
