-- The health of each sink.  pg_monitor sees that of all sinks, but nothing that comes out of a record.

CREATE TABLE lww.sink_counter (
	sink_id int,
	worker int,
	inserted bigint NOT NULL DEFAULT 0,
	updated bigint NOT NULL DEFAULT 0,
	deleted bigint NOT NULL DEFAULT 0,
	truncated bigint NOT NULL DEFAULT 0,
	tombstoned bigint NOT NULL DEFAULT 0,
	stale bigint NOT NULL DEFAULT 0,
	duplicate bigint NOT NULL DEFAULT 0,
	tie_won bigint NOT NULL DEFAULT 0,
	tie_lost bigint NOT NULL DEFAULT 0,
	buffered bigint NOT NULL DEFAULT 0,
	parked bigint NOT NULL DEFAULT 0,
	skipped bigint NOT NULL DEFAULT 0,
	fetch_seconds float8 NOT NULL DEFAULT 0,
	decode_seconds float8 NOT NULL DEFAULT 0,
	write_seconds float8 NOT NULL DEFAULT 0,
	PRIMARY KEY (sink_id, worker)
) WITH (fillfactor = 50);
COMMENT ON TABLE lww.sink_counter IS 'internal: see the view lww.status';
SELECT pg_extension_config_dump('lww.sink_counter', '');

CREATE TABLE lww.sink_field (
	sink_id int,
	name text,
	PRIMARY KEY (sink_id, name)
);
COMMENT ON TABLE lww.sink_field IS 'internal: see ignored_fields in the view lww.status';
SELECT pg_extension_config_dump('lww.sink_field', '');

CREATE FUNCTION lww.activity(
	sink_id int,
	OUT state text, OUT last_error text, OUT heartbeat_at timestamptz, OUT lag bigint, OUT lag_seconds float8,
	OUT pids int[], OUT blocked_by int[], OUT consumer_group text
) LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'lww_activity';
COMMENT ON FUNCTION lww.activity IS 'internal: see the view lww.status';

CREATE VIEW lww.status WITH (security_barrier) AS
SELECT s.name AS sink, a.state, a.lag, a.lag_seconds, a.heartbeat_at,
	   coalesce(a.last_error,
				(SELECT format('the source''s positions seem to have restarted: new records are below the stored rows, '
							   'and are dropped. After a failover or a fresh snapshot, run SELECT lww.new_epoch(%L, %L);',
							   s.name, w.highest_at + interval '1 millisecond')
				 FROM lww.sink_source w WHERE w.sink_id = s.id AND w.suspects >= 3)) AS last_error,
	   (SELECT count(*) FROM lww.parked_record p WHERE p.sink_id = s.id) AS parked_now,
	   (SELECT count(*) FROM lww.queued_record q WHERE q.sink_id = s.id) AS buffered_now,
	   (SELECT coalesce(sum(size), 0) FROM lww.parked_record p,
		unnest(ARRAY[pg_column_size(p.value), pg_column_size(p.key), pg_column_size(p.headers)]) size
		WHERE p.sink_id = s.id) AS parked_bytes,
	   (SELECT coalesce(pg_total_relation_size(t.tombstones::oid), 0) FROM lww.target t WHERE t.id = s.target_id) AS tombstone_bytes,
	   a.pids, a.blocked_by, a.consumer_group,
	   ARRAY(SELECT f.name FROM lww.sink_field f WHERE f.sink_id = s.id AND pg_has_role(s.owner, 'USAGE') ORDER BY 1) AS ignored_fields,
	   c.inserted, c.updated, c.deleted, c.truncated, c.tombstoned, c.stale, c.duplicate, c.tie_won,
	   c.tie_lost, c.buffered, c.parked, c.skipped, (SELECT late FROM lww.sink_source WHERE sink_id = s.id),
	   c.fetch_seconds, c.decode_seconds, c.write_seconds
FROM lww.sink s
CROSS JOIN LATERAL (
	SELECT sum(inserted)::bigint AS inserted, sum(updated)::bigint AS updated, sum(deleted)::bigint AS deleted,
		   sum(truncated)::bigint AS truncated, sum(tombstoned)::bigint AS tombstoned, sum(stale)::bigint AS stale,
		   sum(duplicate)::bigint AS duplicate, sum(tie_won)::bigint AS tie_won, sum(tie_lost)::bigint AS tie_lost,
		   sum(buffered)::bigint AS buffered, sum(parked)::bigint AS parked, sum(skipped)::bigint AS skipped,
		   sum(fetch_seconds) AS fetch_seconds, sum(decode_seconds) AS decode_seconds,
		   sum(write_seconds) AS write_seconds
	FROM lww.sink_counter WHERE sink_id = s.id) c
CROSS JOIN lww.activity(s.id) a
WHERE pg_has_role(s.owner, 'USAGE') OR pg_has_role('pg_monitor', 'USAGE');
COMMENT ON VIEW lww.status IS 'the health of each sink, and what became of the records that workers read';
