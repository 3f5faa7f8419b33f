-- Applying records that do not come through a worker.

CREATE TYPE lww.record AS (
	value bytea,
	key bytea,
	headers jsonb,
	topic text,
	partition int,
	kafka_offset bigint,
	record_time timestamptz
);
COMMENT ON TYPE lww.record IS 'a record as a broker delivers it';

-- Dumps leave this table out: see pipeline/mapped_since.c.
-- since 0.2
CREATE TABLE lww.mapped_since (
	target_id int,
	sink_id int,
	hash bigint,
	since bigint NOT NULL,
	PRIMARY KEY (target_id, sink_id, hash)
);
COMMENT ON TABLE lww.mapped_since IS 'internal: since which transaction each column has been mapped as it is now';

CREATE FUNCTION lww.apply(
	sink text, value text, key text DEFAULT NULL, headers jsonb DEFAULT NULL, topic text DEFAULT NULL,
	partition int DEFAULT NULL, kafka_offset bigint DEFAULT NULL, record_time timestamptz DEFAULT NULL
) RETURNS text LANGUAGE c AS 'MODULE_PATHNAME', 'lww_apply';
COMMENT ON FUNCTION lww.apply(text, text, text, jsonb, text, int, bigint, timestamptz)
	IS 'apply one record in this transaction, and return its outcome';

CREATE FUNCTION lww.apply(
	sink text, value jsonb, key text DEFAULT NULL, headers jsonb DEFAULT NULL, topic text DEFAULT NULL,
	partition int DEFAULT NULL, kafka_offset bigint DEFAULT NULL, record_time timestamptz DEFAULT NULL
) RETURNS text LANGUAGE c AS 'MODULE_PATHNAME', 'lww_apply';
COMMENT ON FUNCTION lww.apply(text, jsonb, text, jsonb, text, int, bigint, timestamptz)
	IS 'apply one record in this transaction, and return its outcome';

CREATE FUNCTION lww.apply(
	sink text, value bytea, key bytea DEFAULT NULL, headers jsonb DEFAULT NULL, topic text DEFAULT NULL,
	partition int DEFAULT NULL, kafka_offset bigint DEFAULT NULL, record_time timestamptz DEFAULT NULL
) RETURNS text LANGUAGE c AS 'MODULE_PATHNAME', 'lww_apply';
COMMENT ON FUNCTION lww.apply(text, bytea, bytea, jsonb, text, int, bigint, timestamptz)
	IS 'apply one record in this transaction, and return its outcome';

CREATE FUNCTION lww.apply_batch(sink text, records lww.record[])
	RETURNS TABLE (outcome text, count bigint) ROWS 5
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_apply_batch';
COMMENT ON FUNCTION lww.apply_batch IS 'apply many records in this transaction, following on_error';

CREATE PROCEDURE lww.backfill(sink text, query text, force boolean DEFAULT false)
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_backfill';
COMMENT ON PROCEDURE lww.backfill IS 'apply the rows of a query by the same rule as records, committing in chunks';
