-- The records of a sequence that wait for their turn.

-- One row for each key that has, or has had, a gap.
CREATE TABLE lww.queue (
	id bigserial,
	sink_id int,
	key jsonb NOT NULL,
	position bigint NOT NULL,
	skipped int8multirange NOT NULL DEFAULT '{}',
	skipped_at timestamptz,
	PRIMARY KEY (sink_id, id)
);
COMMENT ON TABLE lww.queue IS 'internal: see the views lww.gaps and lww.skips';
COMMENT ON SEQUENCE lww.queue_id_seq IS 'internal: numbers the keys that have gaps';
SELECT pg_extension_config_dump('lww.queue', '');
SELECT pg_extension_config_dump('lww.queue_id_seq', '');

CREATE TABLE lww.queued_record (
	sink_id int,
	queue_id bigint,
	sequence bigint,
	value bytea,
	key bytea,
	headers jsonb,
	topic text,
	partition int,
	kafka_offset bigint,
	record_time timestamptz,
	queued_at timestamptz NOT NULL DEFAULT now(),
	PRIMARY KEY (sink_id, queue_id, sequence)
);
COMMENT ON TABLE lww.queued_record IS 'internal: records that have come before their turn';
SELECT pg_extension_config_dump('lww.queued_record', '');

CREATE FUNCTION lww.skip_gap(sink text, key jsonb) RETURNS TABLE (outcome text, count bigint) ROWS 5
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_skip_gap';
COMMENT ON FUNCTION lww.skip_gap IS 'give up on the first missing numbers of a key''s sequence, and apply what waits for them';

CREATE VIEW lww.gaps WITH (security_barrier) AS
SELECT s.name AS sink, q.key, int8multirange(int8range(q.position + 1, r.last)) - r.numbers - q.skipped AS missing,
	   r.buffered, r.since, now() - r.since AS age, now() - r.since >= s.gap_timeout AS overdue
FROM lww.sink s
JOIN lww.queue q ON q.sink_id = s.id
JOIN LATERAL (SELECT count(*) AS buffered, max(sequence) AS last, min(queued_at) AS since,
					 range_agg(int8range(sequence, sequence, '[]')) AS numbers
			  FROM lww.queued_record WHERE sink_id = s.id AND queue_id = q.id) r ON r.last > q.position
WHERE pg_has_role(s.owner, 'USAGE');
COMMENT ON VIEW lww.gaps IS 'the keys of sequences whose records wait for missing numbers';

CREATE VIEW lww.skips WITH (security_barrier) AS
SELECT s.name AS sink, q.key, q.skipped, q.skipped_at
FROM lww.sink s
JOIN lww.queue q ON q.sink_id = s.id
WHERE NOT isempty(q.skipped) AND pg_has_role(s.owner, 'USAGE');
COMMENT ON VIEW lww.skips IS 'the numbers of sequences that have been given up on';
