-- Records that could not be applied.

CREATE TABLE lww.parked_record (
	id bigserial PRIMARY KEY,
	sink_id int NOT NULL,
	kind text NOT NULL,
	digest bytea NOT NULL,
	value bytea,
	key bytea,
	headers jsonb,
	topic text,
	partition int,
	kafka_offset bigint,
	record_time timestamptz,
	sqlstate text NOT NULL,
	reason text NOT NULL,
	parked_at timestamptz NOT NULL DEFAULT now(),
	attempts int NOT NULL DEFAULT 1,
	-- The hashes of the keys whose change of key it waits for.  Null if that is not known.
	-- A tie has that of its own key, whose next records may settle it.
	awaited_keys int[], -- since 0.2
	-- In place of a record: a row that a foreign key has deleted or changed, as the texts of its columns.
	taken_row jsonb, -- since 0.2
	row_is_changed boolean, -- since 0.2
	UNIQUE (sink_id, digest)
);
CREATE INDEX ON lww.parked_record (sink_id, kind, id);
COMMENT ON TABLE lww.parked_record IS 'internal: see the view lww.parked';
COMMENT ON SEQUENCE lww.parked_record_id_seq IS 'internal: numbers the parked records';
SELECT pg_extension_config_dump('lww.parked_record', '');
SELECT pg_extension_config_dump('lww.parked_record_id_seq', '');

-- since 0.2
CREATE INDEX parked_record_tie_idx ON lww.parked_record (sink_id, (awaited_keys[1])) WHERE kind = 'tie';

CREATE FUNCTION lww.retry(sink text, ids bigint[] DEFAULT NULL, force boolean DEFAULT false, rewrite regproc DEFAULT NULL)
	RETURNS TABLE (outcome text, count bigint) ROWS 5
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_retry';
COMMENT ON FUNCTION lww.retry IS 'apply parked records again';

CREATE FUNCTION lww.discard(sink text, ids bigint[]) RETURNS bigint
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_discard';
COMMENT ON FUNCTION lww.discard IS 'delete parked records, and return how many';

CREATE VIEW lww.parked WITH (security_barrier) AS
SELECT p.id, s.name AS sink, p.kind, p.topic, p.partition, p.kafka_offset, p.key, p.value, p.headers,
	   p.record_time, p.sqlstate, p.reason, p.parked_at, p.attempts, p.taken_row
FROM lww.parked_record p
JOIN lww.sink s ON s.id = p.sink_id
WHERE pg_has_role(s.owner, 'USAGE');
COMMENT ON VIEW lww.parked IS 'records that could not be applied, with their raw bytes and the reason';
