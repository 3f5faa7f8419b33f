\echo Use "CREATE EXTENSION lww_sink" to load this file. \quit

-- Whoever owns the schema could replace what we put in it.
DO $$
BEGIN
	IF NOT (SELECT rolsuper FROM pg_namespace n JOIN pg_roles r ON r.oid = nspowner WHERE nspname = 'lww') THEN
		RAISE 'schema "lww" already exists, and its owner is not a superuser'
			USING ERRCODE = 'insufficient_privilege', HINT = 'Drop the schema, or change its owner.';
	END IF;
END
$$;
GRANT USAGE ON SCHEMA lww TO PUBLIC;

--
-- The catalog.  Only the extension's C code reads and writes these tables; users have the views.
--

CREATE TABLE lww.target (
	id serial PRIMARY KEY,
	relation regclass UNIQUE,
	tombstones regclass,
	key_columns text[] NOT NULL,
	version_columns text[] NOT NULL,
	floor text[],
	horizon text[],
	any_partial boolean NOT NULL DEFAULT false,
	epochs timestamptz[] NOT NULL DEFAULT '{}'
);
COMMENT ON TABLE lww.target IS 'internal: what the sinks of one table share';

CREATE SEQUENCE lww.revision;
COMMENT ON SEQUENCE lww.revision IS 'internal: numbers the changes to sinks';

CREATE TABLE lww.sink (
	id serial PRIMARY KEY,
	name text NOT NULL UNIQUE,
	owner regrole NOT NULL,
	revision bigint NOT NULL DEFAULT nextval('lww.revision'),
	target_id int NOT NULL,
	server text,
	topics text[],
	columns jsonb,
	root text,
	exclude text[],
	deleted_when text,
	only_when text,
	format text,
	key_format text,
	envelope text,
	mode text,
	soft_delete text,
	on_new_field text,
	on_error text,
	max_parked bigint,
	start_from text,
	on_offset_lost text,
	global_versions boolean,
	workers int,
	shard text,
	schemas jsonb
);
COMMENT ON TABLE lww.sink IS 'internal: see the view lww.sinks';

-- A sink is paused unless it has a row here.  Left out of dumps, so a restored sink is paused.
CREATE TABLE lww.sink_run (
	sink_id int PRIMARY KEY,
	failure text
);
COMMENT ON TABLE lww.sink_run IS 'internal: see the view lww.status';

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
	last_offset bigint NOT NULL,
	last_hash bigint NOT NULL,
	unread_since timestamptz NOT NULL DEFAULT now(),
	PRIMARY KEY (sink_id, topic, partition, worker)
) WITH (fillfactor = 50);
COMMENT ON TABLE lww.sink_offset IS 'internal: see the view lww.offsets';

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

-- See apply/restart.c.
CREATE TABLE lww.sink_source (
	sink_id int PRIMARY KEY,
	highest bigint[],
	highest_at timestamptz NOT NULL DEFAULT '-infinity',
	seen_at timestamptz NOT NULL DEFAULT '-infinity',
	suspects bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);
COMMENT ON TABLE lww.sink_source IS 'internal: how far a sink''s source has come';

CREATE TABLE lww.sink_field (
	sink_id int,
	name text,
	PRIMARY KEY (sink_id, name)
);
COMMENT ON TABLE lww.sink_field IS 'internal: see ignored_fields in the view lww.status';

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
	UNIQUE (sink_id, digest)
);
CREATE INDEX ON lww.parked_record (sink_id, kind, id);
COMMENT ON TABLE lww.parked_record IS 'internal: see the view lww.parked';

SELECT pg_extension_config_dump('lww.target', '');
SELECT pg_extension_config_dump('lww.target_id_seq', '');
SELECT pg_extension_config_dump('lww.revision', '');
SELECT pg_extension_config_dump('lww.sink', '');
SELECT pg_extension_config_dump('lww.sink_id_seq', '');
SELECT pg_extension_config_dump('lww.sink_offset', '');
SELECT pg_extension_config_dump('lww.sink_counter', '');
SELECT pg_extension_config_dump('lww.sink_source', '');
SELECT pg_extension_config_dump('lww.parked_record', '');
SELECT pg_extension_config_dump('lww.parked_record_id_seq', '');

CREATE FUNCTION lww.follow_drop() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_follow_drop';
COMMENT ON FUNCTION lww.follow_drop IS 'internal: fails the sinks of a dropped table';
CREATE EVENT TRIGGER lww_follow_drop ON sql_drop EXECUTE FUNCTION lww.follow_drop();
ALTER EVENT TRIGGER lww_follow_drop ENABLE ALWAYS;

CREATE FUNCTION lww.follow_alter() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_follow_alter';
COMMENT ON FUNCTION lww.follow_alter IS 'internal: keeps sinks in step with an altered table';
CREATE EVENT TRIGGER lww_follow_alter ON ddl_command_end
	WHEN tag IN ('ALTER TABLE', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW', 'ALTER FOREIGN TABLE')
	EXECUTE FUNCTION lww.follow_alter();
ALTER EVENT TRIGGER lww_follow_alter ENABLE ALWAYS;

--
-- Kafka clusters
--

CREATE FUNCTION lww.validate_options(text[], oid) RETURNS void
	LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'lww_validate_options';
COMMENT ON FUNCTION lww.validate_options IS 'internal: checks the options of an lww_kafka server';

CREATE FOREIGN DATA WRAPPER lww_kafka VALIDATOR lww.validate_options;
COMMENT ON FOREIGN DATA WRAPPER lww_kafka IS 'a Kafka cluster that sinks read';

--
-- Managing sinks
--

CREATE FUNCTION lww.create_sink(
	name text,
	target regclass,
	server text DEFAULT NULL,
	topics text[] DEFAULT NULL,
	key_columns text[] DEFAULT NULL,
	version_columns text[] DEFAULT NULL,
	columns jsonb DEFAULT NULL,
	root text DEFAULT 'value',
	exclude text[] DEFAULT NULL,
	deleted_when text DEFAULT NULL,
	only_when text DEFAULT NULL,
	format text DEFAULT 'json',
	key_format text DEFAULT 'auto',
	envelope text DEFAULT 'plain',
	mode text DEFAULT 'upsert',
	soft_delete text DEFAULT NULL,
	on_new_field text DEFAULT 'ignore',
	on_error text DEFAULT 'park',
	max_parked bigint DEFAULT 10000,
	start_from text DEFAULT 'earliest',
	on_offset_lost text DEFAULT 'stop',
	global_versions boolean DEFAULT NULL,
	paused boolean DEFAULT false,
	workers int DEFAULT 1,
	shard text DEFAULT NULL,
	schemas jsonb DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'lww_create_sink';
COMMENT ON FUNCTION lww.create_sink IS 'make a sink that keeps the newest record of each key in a table';

CREATE FUNCTION lww.alter_sink(
	name text,
	target regclass DEFAULT NULL,
	server text DEFAULT NULL,
	topics text[] DEFAULT NULL,
	key_columns text[] DEFAULT NULL,
	version_columns text[] DEFAULT NULL,
	columns jsonb DEFAULT NULL,
	root text DEFAULT NULL,
	exclude text[] DEFAULT NULL,
	deleted_when text DEFAULT NULL,
	only_when text DEFAULT NULL,
	format text DEFAULT NULL,
	key_format text DEFAULT NULL,
	envelope text DEFAULT NULL,
	mode text DEFAULT NULL,
	soft_delete text DEFAULT NULL,
	on_new_field text DEFAULT NULL,
	on_error text DEFAULT NULL,
	max_parked bigint DEFAULT NULL,
	start_from text DEFAULT NULL,
	on_offset_lost text DEFAULT NULL,
	global_versions boolean DEFAULT NULL,
	paused boolean DEFAULT NULL,
	workers int DEFAULT NULL,
	shard text DEFAULT NULL,
	schemas jsonb DEFAULT NULL,
	owner regrole DEFAULT NULL
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'lww_alter_sink';
COMMENT ON FUNCTION lww.alter_sink IS 'change the settings that are given; an empty one is cleared';

CREATE FUNCTION lww.mirror(server text, topic_pattern text, schema text DEFAULT 'public', paused boolean DEFAULT false)
	RETURNS TABLE (topic text, action text, sink text, target regclass, reason text) ROWS 50
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_mirror';
COMMENT ON FUNCTION lww.mirror IS 'make a table and a sink for each Debezium topic that matches and has none';

CREATE FUNCTION lww.drop_sink(sink text) RETURNS void
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_drop_sink';
COMMENT ON FUNCTION lww.drop_sink IS 'remove a sink with its offsets and parked records; the table stays';

CREATE FUNCTION lww.pause(sink text) RETURNS void
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_pause';
COMMENT ON FUNCTION lww.pause IS 'stop reading the sink''s topics';

CREATE FUNCTION lww.resume(sink text) RETURNS void
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_resume';
COMMENT ON FUNCTION lww.resume IS 'start a paused or failed sink';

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

--
-- Applying records
--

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

CREATE FUNCTION lww.retry(sink text, ids bigint[] DEFAULT NULL, force boolean DEFAULT false, rewrite regproc DEFAULT NULL)
	RETURNS TABLE (outcome text, count bigint) ROWS 5
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_retry';
COMMENT ON FUNCTION lww.retry IS 'apply parked records again';

CREATE FUNCTION lww.discard(sink text, ids bigint[]) RETURNS bigint
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_discard';
COMMENT ON FUNCTION lww.discard IS 'delete parked records, and return how many';

CREATE PROCEDURE lww.backfill(sink text, query text, force boolean DEFAULT false)
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_backfill';
COMMENT ON PROCEDURE lww.backfill IS 'apply the rows of a query by the same rule as records, committing in chunks';

CREATE FUNCTION lww.verify(sink text) RETURNS TABLE (key jsonb, problem text)
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_verify';
COMMENT ON FUNCTION lww.verify IS 'read the topics again, and list the keys whose rows do not follow from them';

--
-- First contact
--

CREATE TYPE lww.peeked AS (
	topic text,
	partition int,
	kafka_offset bigint,
	record_time timestamptz,
	key_text text,
	value_text text,
	headers jsonb,
	key bytea,
	value bytea
);
COMMENT ON TYPE lww.peeked IS 'a record as lww.peek shows it: as text where it is text, and as bytes';

CREATE FUNCTION lww.peek(
	server text,
	topic text,
	max_records bigint DEFAULT 10,
	start_from text DEFAULT 'earliest',
	partition int DEFAULT NULL,
	kafka_offset bigint DEFAULT NULL
) RETURNS SETOF lww.peeked ROWS 10 LANGUAGE c AS 'MODULE_PATHNAME', 'lww_peek';
COMMENT ON FUNCTION lww.peek IS 'read records from a topic';

CREATE FUNCTION lww.preview(sink text, max_records bigint DEFAULT 10, records lww.record[] DEFAULT NULL)
	RETURNS TABLE (topic text, partition int, kafka_offset bigint, action text, "row" jsonb,
				   ignored_fields text[], problem text) ROWS 10
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_preview';
COMMENT ON FUNCTION lww.preview IS 'show what a sink would make of its next records, writing nothing';

--
-- What is gone
--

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

--
-- Watching.  A role sees the sinks whose owner's privileges it has.
--

CREATE FUNCTION lww.activity(
	sink_id int,
	OUT state text, OUT last_error text, OUT heartbeat_at timestamptz, OUT lag bigint, OUT lag_seconds float8,
	OUT pids int[], OUT blocked_by int[], OUT consumer_group text
) LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'lww_activity';
COMMENT ON FUNCTION lww.activity IS 'internal: see the view lww.status';

CREATE FUNCTION lww.end_offsets(sink_id int)
	RETURNS TABLE (topic text, partition int, end_offset bigint) ROWS 10
	LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'lww_end_offsets';
COMMENT ON FUNCTION lww.end_offsets IS 'internal: see the view lww.offsets';

CREATE VIEW lww.sinks WITH (security_barrier) AS
SELECT s.name, t.relation AS target, s.server, s.topics, t.key_columns, t.version_columns, s.columns,
	   s.root, s.exclude, s.deleted_when, s.only_when, s.format, s.key_format, s.envelope, s.mode,
	   s.soft_delete, s.on_new_field, s.on_error, s.max_parked, s.start_from,
	   s.on_offset_lost, s.global_versions, r.sink_id IS NULL AS paused, s.workers, s.shard, s.schemas, s.owner,
	   t.tombstones AS tombstone_table, t.floor, t.horizon, t.epochs
FROM lww.sink s
JOIN lww.target t ON t.id = s.target_id
LEFT JOIN lww.sink_run r ON r.sink_id = s.id
WHERE pg_has_role(s.owner, 'USAGE');
COMMENT ON VIEW lww.sinks IS 'the configuration of each sink';

CREATE VIEW lww.status WITH (security_barrier) AS
SELECT s.name AS sink, a.state, a.lag, a.lag_seconds, a.heartbeat_at,
	   coalesce(a.last_error,
				(SELECT format('the source''s positions seem to have restarted: new records are below the stored rows, '
							   'and are dropped. After a failover or a fresh snapshot, run SELECT lww.new_epoch(%L, %L);',
							   s.name, w.highest_at + interval '1 millisecond')
				 FROM lww.sink_source w WHERE w.sink_id = s.id AND w.suspects >= 3)) AS last_error,
	   (SELECT count(*) FROM lww.parked_record p WHERE p.sink_id = s.id) AS parked_now,
	   a.pids, a.blocked_by, a.consumer_group,
	   ARRAY(SELECT f.name FROM lww.sink_field f WHERE f.sink_id = s.id ORDER BY 1) AS ignored_fields,
	   c.inserted, c.updated, c.deleted, c.truncated, c.tombstoned, c.stale, c.duplicate, c.tie_won,
	   c.tie_lost, c.buffered, c.parked, c.skipped, c.fetch_seconds, c.decode_seconds, c.write_seconds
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
WHERE pg_has_role(s.owner, 'USAGE');
COMMENT ON VIEW lww.status IS 'the health of each sink, and what became of the records that workers read';

CREATE VIEW lww.offsets WITH (security_barrier) AS
SELECT s.name AS sink, o.topic, o.partition, o.next_offset, o.next_offset + o.lag AS end_offset, o.lag
FROM lww.sink s,
LATERAL (SELECT topic, partition, next_offset, end_offset - least(next_offset, end_offset) AS lag
		 FROM (SELECT topic, partition, min(next_offset) AS next_offset
			   FROM lww.sink_offset WHERE sink_id = s.id GROUP BY topic, partition) stored
		 LEFT JOIN lww.end_offsets(s.id) ends USING (topic, partition)) o
WHERE pg_has_role(s.owner, 'USAGE');
COMMENT ON VIEW lww.offsets IS 'how far each sink, or the slowest of its workers, has read each partition';

CREATE VIEW lww.parked WITH (security_barrier) AS
SELECT p.id, s.name AS sink, p.kind, p.topic, p.partition, p.kafka_offset, p.key, p.value, p.headers,
	   p.record_time, p.sqlstate, p.reason, p.parked_at, p.attempts
FROM lww.parked_record p
JOIN lww.sink s ON s.id = p.sink_id
WHERE pg_has_role(s.owner, 'USAGE');
COMMENT ON VIEW lww.parked IS 'records that could not be applied, with their raw bytes and the reason';

GRANT SELECT ON lww.sinks, lww.status, lww.offsets, lww.parked TO PUBLIC;
