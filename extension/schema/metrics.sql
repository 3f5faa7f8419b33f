-- The status views as text for Prometheus.

CREATE FUNCTION lww.metrics_label(name text, value text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN name || '="' || replace(regexp_replace(value, E'["\\\\]', E'\\\\\\&', 'g'), E'\n', E'\\n') || '"';
COMMENT ON FUNCTION lww.metrics_label IS 'internal: see lww.metrics';

CREATE FUNCTION lww.metrics() RETURNS text LANGUAGE sql SET jit = off
BEGIN ATOMIC
	WITH metric (name, type, help) AS (VALUES
		('state', 'gauge', 'One for the state that the sink is in.'),
		('error', 'gauge', 'One if lww.status has a last_error.'),
		('lag', 'gauge', 'Offsets that are not yet committed.'),
		('lag_seconds', 'gauge', 'How far behind the slowest partition is; 0 when caught up.'),
		('heartbeat_timestamp_seconds', 'gauge', 'When all workers of the sink had last reported.'),
		('parked_records', 'gauge', 'Records in lww.parked.'),
		('parked_bytes', 'gauge', 'Their size.'),
		('buffered_records', 'gauge', 'Deltas behind gaps.'),
		('tombstone_bytes', 'gauge', 'The size of the tombstones of the table.'),
		('records_total', 'counter', 'Records that workers have read, by outcome.'),
		('late_records_total', 'counter', 'Records that merge_by inserted after a greater one.'),
		('busy_seconds_total', 'counter', 'The time of the workers, by step.'),
		('partition_next_offset', 'gauge', 'The next offset to be read.'),
		('partition_end_offset', 'gauge', 'The end of the partition.'),
		('partition_lag', 'gauge', 'Offsets of the partition that are not yet committed.')
	), sample (sink, name, labels, value) AS (
		SELECT s.sink, m.* FROM lww.status s, LATERAL (
			SELECT 'state', lww.metrics_label('state', each_state), (each_state = s.state)::int::numeric
			FROM unnest('{starting,running,paused,retrying,failed}'::text[]) each_state
			UNION ALL
			SELECT 'records_total', lww.metrics_label('outcome', outcome), n
			FROM unnest('{inserted,updated,deleted,truncated,tombstoned,stale,duplicate,tie_won,tie_lost,buffered,parked,skipped}'::text[],
						ARRAY[s.inserted, s.updated, s.deleted, s.truncated, s.tombstoned, s.stale, s.duplicate, s.tie_won, s.tie_lost,
							  s.buffered, s.parked, s.skipped]) counters(outcome, n)
			UNION ALL
			SELECT 'busy_seconds_total', lww.metrics_label('step', step), seconds::numeric
			FROM unnest('{fetch,decode,write}'::text[], ARRAY[s.fetch_seconds, s.decode_seconds, s.write_seconds]) steps(step, seconds)
			UNION ALL
			VALUES ('error', NULL, (s.last_error IS NOT NULL)::int), ('lag', NULL, s.lag), ('lag_seconds', NULL, s.lag_seconds::numeric),
				('heartbeat_timestamp_seconds', NULL, extract(epoch FROM s.heartbeat_at)),
				('parked_records', NULL, s.parked_now), ('parked_bytes', NULL, s.parked_bytes),
				('buffered_records', NULL, s.buffered_now), ('tombstone_bytes', NULL, s.tombstone_bytes),
				('late_records_total', NULL, s.late)) m
		UNION ALL
		SELECT o.sink, m.name, lww.metrics_label('topic', o.topic) || ',' || lww.metrics_label('partition', o.partition::text), m.value
		FROM lww.offsets o,
			LATERAL (VALUES ('partition_next_offset', o.next_offset), ('partition_end_offset', o.end_offset), ('partition_lag', o.lag)) m(name, value)
	), family (name, lines) AS (
		SELECT name, format(E'# HELP lww_sink_%1$s %2$s\n# TYPE lww_sink_%1$s %3$s\n', name, help, type) ||
			string_agg(format(E'lww_sink_%s{%s} %s\n', name,
							  concat_ws(',', lww.metrics_label('database', current_database()), lww.metrics_label('sink', sink), labels), value),
					   '' ORDER BY sink, labels)
		FROM metric JOIN sample USING (name) WHERE value IS NOT NULL GROUP BY name, help, type
	)
	SELECT coalesce(string_agg(lines, '' ORDER BY name), '') FROM family;
END;
COMMENT ON FUNCTION lww.metrics IS 'lww.status and lww.offsets, in the text format of Prometheus';
