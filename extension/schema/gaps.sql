-- The records of a sequence that wait for their turn, and what tells a repeat from a tie.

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

-- since 0.2
-- Each way in which a table's deltas or events have been read: see rule/content.h.
CREATE TABLE lww.content (
	target_id int,
	number bigserial,
	sink_id int NOT NULL,
	id int NOT NULL,
	recipes int[] NOT NULL,
	-- For a log: the transaction that wrote this row, and the recipes whose values a trigger changes.
	since xid,
	rewritten int[] NOT NULL DEFAULT '{}',
	PRIMARY KEY (target_id, number)
);
COMMENT ON TABLE lww.content IS 'internal: which columns were the content of deltas or events, and how they were read';
COMMENT ON SEQUENCE lww.content_number_seq IS 'internal: orders the rows of lww.content';
SELECT pg_extension_config_dump('lww.content', '');
SELECT pg_extension_config_dump('lww.content_number_seq', '');

-- since 0.2
-- Its columns are read and written by position: see rule/sequence/digests.c.
CREATE TABLE lww.digest_chunk (
	target_id int,
	key_hash bigint,
	chunk bigint,
	written_at timestamptz NOT NULL,
	digests bytea NOT NULL,
	PRIMARY KEY (target_id, key_hash, chunk)
) WITH (fillfactor = 80);
COMMENT ON TABLE lww.digest_chunk IS 'internal: a digest of each delta that has been applied';
SELECT pg_extension_config_dump('lww.digest_chunk', '');

CREATE FUNCTION lww.purge_digests(sink text, older_than interval) RETURNS bigint
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_purge_digests';
COMMENT ON FUNCTION lww.purge_digests IS 'forget what old deltas held, and return how many chunks of digests that removes';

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

CREATE FUNCTION lww.waiting_keys(sink_id int) RETURNS SETOF jsonb
	LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'lww_waiting_keys';
COMMENT ON FUNCTION lww.waiting_keys IS 'internal: see the view lww.buffered';

-- Patches are merged as they come, so of those that wait only the keys are left.
CREATE VIEW lww.buffered WITH (security_barrier) AS
SELECT s.name AS sink, q.key AS row_key, r.sequence, r.topic, r.partition, r.kafka_offset, r.key, r.value, r.headers,
	   r.record_time, r.queued_at AS buffered_at
FROM lww.sink s
JOIN lww.queue q ON q.sink_id = s.id
JOIN lww.queued_record r ON r.sink_id = s.id AND r.queue_id = q.id
WHERE pg_has_role(s.owner, 'USAGE')
UNION ALL
SELECT s.name, row_key, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
FROM lww.sink s
JOIN lww.target t ON t.id = s.target_id AND t.any_partial
CROSS JOIN lww.waiting_keys(s.id) row_key
WHERE pg_has_role(s.owner, 'USAGE');
COMMENT ON VIEW lww.buffered IS 'the deltas that wait behind gaps, with their raw bytes, and the keys whose patches wait aside';
