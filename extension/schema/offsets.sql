-- How far each sink has read.

CREATE TABLE lww.sink_offset (
	sink_id int,
	topic text COLLATE "C",
	partition int,
	worker int,
	next_offset bigint NOT NULL,
	-- See catalog/offsets.h.
	read_until bigint NOT NULL DEFAULT 0,
	repair_from bigint,
	repair_until bigint NOT NULL DEFAULT 0,
	anchor_offset bigint NOT NULL,
	anchor_hash bigint NOT NULL,
	anchor_epoch int NOT NULL,
	last_offset bigint NOT NULL,
	last_hash bigint NOT NULL,
	last_epoch int NOT NULL,
	topic_id uuid NOT NULL,
	unread_since timestamptz NOT NULL DEFAULT now(),
	PRIMARY KEY (sink_id, topic, partition, worker)
) WITH (fillfactor = 50);
COMMENT ON TABLE lww.sink_offset IS 'internal: see the view lww.offsets';
SELECT pg_extension_config_dump('lww.sink_offset', '');

CREATE TABLE lww.sink_source (
	sink_id int PRIMARY KEY,
	highest bigint[],
	highest_at timestamptz NOT NULL DEFAULT '-infinity',
	seen_at timestamptz NOT NULL DEFAULT '-infinity',
	suspects bigint NOT NULL DEFAULT 0,
	merged_until numeric,
	late bigint NOT NULL DEFAULT 0,
	only_when text, -- since 0.2
	absent_counts bigint[], -- since 0.2
	skipped_from jsonb -- since 0.2
) WITH (fillfactor = 50);
COMMENT ON TABLE lww.sink_source IS 'internal: how far a sink''s source has come';
SELECT pg_extension_config_dump('lww.sink_source', '');

CREATE FUNCTION lww.seek(
	sink text,
	start_from text DEFAULT NULL,
	topic text DEFAULT NULL,
	partition int DEFAULT NULL,
	kafka_offset bigint DEFAULT NULL,
	overwrite boolean DEFAULT false
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'lww_seek';
COMMENT ON FUNCTION lww.seek IS 'move the place from which the sink reads';

CREATE FUNCTION lww.new_epoch(sink text, since timestamptz) RETURNS void
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_new_epoch';
COMMENT ON FUNCTION lww.new_epoch IS 'rank what the source has changed since this time above all before, whatever its position';

CREATE PROCEDURE lww.wait_for(
	sink text,
	timeout interval DEFAULT '1 min',
	topic text DEFAULT NULL,
	partition int DEFAULT NULL,
	kafka_offset bigint DEFAULT NULL
) LANGUAGE c AS 'MODULE_PATHNAME', 'lww_wait_for';
COMMENT ON PROCEDURE lww.wait_for IS 'return once all that is in the topics now, or one given record, has been read';

CREATE FUNCTION lww.end_offsets(sink_id int)
	RETURNS TABLE (topic text, partition int, end_offset bigint) ROWS 10
	LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'lww_end_offsets';
COMMENT ON FUNCTION lww.end_offsets IS 'internal: see the view lww.offsets';

CREATE VIEW lww.offsets WITH (security_barrier) AS
SELECT s.name AS sink, o.topic, o.partition, o.next_offset, o.next_offset + o.lag AS end_offset, o.lag
FROM lww.sink s,
LATERAL (SELECT topic, partition, next_offset, end_offset - least(next_offset, end_offset) AS lag
		 FROM (SELECT topic, partition, min(next_offset) AS next_offset
			   FROM lww.sink_offset WHERE sink_id = s.id GROUP BY topic, partition) stored
		 LEFT JOIN lww.end_offsets(s.id) ends USING (topic, partition)) o
WHERE pg_has_role(s.owner, 'USAGE') OR pg_has_role('pg_monitor', 'USAGE');
COMMENT ON VIEW lww.offsets IS 'how far each sink, or the slowest of its workers, has read each partition';
