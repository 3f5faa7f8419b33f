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
COMMENT ON SCHEMA lww IS 'the objects of lww_sink, and the tombstones of its tables';

--
-- The catalog.  Only the extension's C code reads and writes these tables; users have the views.
--

-- See catalog/references.c.
CREATE TYPE lww.table_ref;
CREATE FUNCTION lww.table_ref_in(cstring) RETURNS lww.table_ref
	LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'lww_table_ref_in';
CREATE FUNCTION lww.table_ref_out(lww.table_ref) RETURNS cstring
	LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'lww_table_ref_out';
CREATE TYPE lww.table_ref (INPUT = lww.table_ref_in, OUTPUT = lww.table_ref_out, LIKE = oid);
CREATE CAST (lww.table_ref AS oid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (oid AS lww.table_ref) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON TYPE lww.table_ref IS 'internal: a regclass that is restored as 0 if its table is missing';
COMMENT ON FUNCTION lww.table_ref_in IS 'internal: see lww.table_ref';
COMMENT ON FUNCTION lww.table_ref_out IS 'internal: see lww.table_ref';
COMMENT ON CAST (lww.table_ref AS oid) IS 'internal: see lww.table_ref';
COMMENT ON CAST (oid AS lww.table_ref) IS 'internal: see lww.table_ref';

CREATE TYPE lww.role_ref;
CREATE FUNCTION lww.role_ref_in(cstring) RETURNS lww.role_ref
	LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'lww_role_ref_in';
CREATE FUNCTION lww.role_ref_out(lww.role_ref) RETURNS cstring
	LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'lww_role_ref_out';
CREATE TYPE lww.role_ref (INPUT = lww.role_ref_in, OUTPUT = lww.role_ref_out, LIKE = oid);
CREATE CAST (lww.role_ref AS oid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (oid AS lww.role_ref) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON TYPE lww.role_ref IS 'internal: a regrole that is restored as the current user if its role is missing';
COMMENT ON FUNCTION lww.role_ref_in IS 'internal: see lww.role_ref';
COMMENT ON FUNCTION lww.role_ref_out IS 'internal: see lww.role_ref';
COMMENT ON CAST (lww.role_ref AS oid) IS 'internal: see lww.role_ref';
COMMENT ON CAST (oid AS lww.role_ref) IS 'internal: see lww.role_ref';

CREATE TABLE lww.target (
	id serial PRIMARY KEY,
	relation lww.table_ref NOT NULL, -- 0 for none, as is the next
	tombstones lww.table_ref NOT NULL,
	key_columns text[] NOT NULL,
	version_columns text[] NOT NULL,
	floor text[],
	horizon text[],
	any_partial boolean NOT NULL DEFAULT false,
	epochs timestamptz[] NOT NULL DEFAULT '{}'
);
CREATE UNIQUE INDEX ON lww.target (relation) WHERE relation <> 0::oid;
COMMENT ON TABLE lww.target IS 'internal: what the sinks of one table share';

CREATE SEQUENCE lww.revision;
COMMENT ON SEQUENCE lww.revision IS 'internal: numbers the changes to sinks';

CREATE TABLE lww.sink (
	id serial PRIMARY KEY,
	name text NOT NULL UNIQUE,
	owner lww.role_ref NOT NULL,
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
	schemas jsonb,
	first_sequence bigint,
	gap_timeout interval,
	on_gap text,
	max_buffered bigint,
	merge_by text,
	merge_wait interval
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
	anchor_epoch int NOT NULL,
	last_offset bigint NOT NULL,
	last_hash bigint NOT NULL,
	last_epoch int NOT NULL,
	topic_id uuid NOT NULL,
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
	suspects bigint NOT NULL DEFAULT 0,
	-- See worker/feed/feed_merge.c.
	merged_until numeric,
	late bigint NOT NULL DEFAULT 0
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

-- A key of a sequence that has, or has had, a gap.  See apply/sequence.c.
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

COMMENT ON SEQUENCE lww.target_id_seq IS 'internal: numbers the tables that have sinks';
COMMENT ON SEQUENCE lww.sink_id_seq IS 'internal: numbers the sinks';
COMMENT ON SEQUENCE lww.parked_record_id_seq IS 'internal: numbers the parked records';
COMMENT ON SEQUENCE lww.queue_id_seq IS 'internal: numbers the keys that have gaps';

SELECT pg_extension_config_dump('lww.queue', '');
SELECT pg_extension_config_dump('lww.queue_id_seq', '');
SELECT pg_extension_config_dump('lww.queued_record', '');
SELECT pg_extension_config_dump('lww.target', '');
SELECT pg_extension_config_dump('lww.target_id_seq', '');
SELECT pg_extension_config_dump('lww.revision', '');
SELECT pg_extension_config_dump('lww.sink', '');
SELECT pg_extension_config_dump('lww.sink_id_seq', '');
SELECT pg_extension_config_dump('lww.sink_offset', '');
SELECT pg_extension_config_dump('lww.sink_counter', '');
SELECT pg_extension_config_dump('lww.sink_source', '');
SELECT pg_extension_config_dump('lww.sink_field', '');
SELECT pg_extension_config_dump('lww.parked_record', '');
SELECT pg_extension_config_dump('lww.parked_record_id_seq', '');

CREATE FUNCTION lww.follow_drop() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_follow_drop';
COMMENT ON FUNCTION lww.follow_drop IS 'internal: fails the sinks of a dropped table';
CREATE EVENT TRIGGER lww_follow_drop ON sql_drop EXECUTE FUNCTION lww.follow_drop();
COMMENT ON EVENT TRIGGER lww_follow_drop IS 'fails the sinks of a dropped table';
ALTER EVENT TRIGGER lww_follow_drop ENABLE ALWAYS;

CREATE FUNCTION lww.follow_alter() RETURNS event_trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_follow_alter';
COMMENT ON FUNCTION lww.follow_alter IS 'internal: keeps sinks in step with an altered table';
CREATE EVENT TRIGGER lww_follow_alter ON ddl_command_end
	WHEN tag IN ('ALTER TABLE', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW', 'ALTER FOREIGN TABLE')
	EXECUTE FUNCTION lww.follow_alter();
COMMENT ON EVENT TRIGGER lww_follow_alter IS 'keeps sinks in step with an altered table';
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
	schemas jsonb DEFAULT NULL,
	first_sequence bigint DEFAULT 1,
	gap_timeout interval DEFAULT '1 min',
	on_gap text DEFAULT 'wait',
	max_buffered bigint DEFAULT 100000,
	merge_by text DEFAULT NULL,
	merge_wait interval DEFAULT '1 s'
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
	first_sequence bigint DEFAULT NULL,
	gap_timeout interval DEFAULT NULL,
	on_gap text DEFAULT NULL,
	max_buffered bigint DEFAULT NULL,
	merge_by text DEFAULT NULL,
	merge_wait interval DEFAULT NULL,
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

CREATE FUNCTION lww.skip_gap(sink text, key jsonb) RETURNS TABLE (outcome text, count bigint) ROWS 5
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_skip_gap';
COMMENT ON FUNCTION lww.skip_gap IS 'give up on the first missing numbers of a key''s sequence, and apply what waits for them';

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
-- Is a topic's order broken?  Sorts and windows do the work, so a topic may be larger than memory.
--

CREATE FUNCTION lww.partition_for(key bytea, partitions int, partitioner text DEFAULT 'murmur2') RETURNS int
	LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'lww_partition_for';
COMMENT ON FUNCTION lww.partition_for(bytea, int, text) IS 'the partition to which a producer sends a key';

CREATE FUNCTION lww.partition_for(key text, partitions int, partitioner text DEFAULT 'murmur2') RETURNS int
	LANGUAGE sql STABLE STRICT PARALLEL SAFE
	RETURN lww.partition_for(convert_to(key, 'UTF8'), partitions, partitioner);
COMMENT ON FUNCTION lww.partition_for(text, int, text) IS 'the partition to which a producer sends a key';

-- A topic that is empty has one row, with only its name.
CREATE FUNCTION lww.audit_read(server text, topics text[], version text, deleted_when text, key text, format text)
	RETURNS TABLE (topic text, partitions int, partition int, kafka_offset bigint, arrival timestamptz, raw_key bytea,
				   row_key bytea, row_version numeric, is_delete boolean, content bigint, problem text) ROWS 1000000
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_audit_read';
COMMENT ON FUNCTION lww.audit_read IS 'internal: see lww.audit';

-- Which partitioner, with how many partitions, sends nearly all of these keys where they were?
CREATE FUNCTION lww.audit_routing(keys bytea[], places int[], at_most int, OUT partitioner text, OUT partitions int)
	LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
	SELECT p, n FROM unnest('{murmur2,crc32,fnv1a}'::text[]) WITH ORDINALITY u(p, rank), generate_series(1, at_most) n,
	LATERAL (SELECT avg((lww.partition_for(key, n, p) = place)::int) AS fit FROM unnest(keys, places) k(key, place)) f
	WHERE fit >= 0.9 ORDER BY fit DESC, rank, n DESC LIMIT 1;
END;
COMMENT ON FUNCTION lww.audit_routing IS 'internal: see lww.audit';

CREATE FUNCTION lww.audit(
	server text, topics text[], version text, deleted_when text DEFAULT NULL, key text DEFAULT NULL, format text DEFAULT 'json'
) RETURNS TABLE (
	topic text, records bigint, keys bigint, split_keys bigint, out_of_order bigint, duplicates bigint, ties bigint,
	stale_rows bigint, resurrected_rows bigint, missing_rows bigint, unreadable bigint, likely_cause text
) ROWS 5 LANGUAGE sql SET jit = off
BEGIN ATOMIC
	WITH placed AS (
		SELECT r.*, row_version < max(row_version) OVER (by_arrival ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS is_late,
			   row_number() OVER by_arrival AS place, lead(partition) OVER by_arrival IS NULL AS is_last
		FROM lww.audit_read(server, topics, version, deleted_when, key, format) r
		WINDOW by_arrival AS (PARTITION BY r.topic, row_key ORDER BY arrival, partition, kafka_offset)
	), compared AS (
		SELECT *, lag(row_version) OVER by_rule = row_version AS has_twin,
			   (lag(row_version) OVER by_rule, lag(is_delete) OVER by_rule, lag(content) OVER by_rule) = (row_version, is_delete, content) AS is_repeat,
			   lead(partition) OVER by_rule IS NULL AS wins
		FROM placed
		WINDOW by_rule AS (PARTITION BY placed.topic, row_key ORDER BY row_version, is_delete, content, place)
	), by_key AS MATERIALIZED (
		SELECT compared.topic, row_key, max(partitions) AS partitions, count(partition) AS records, min(problem) AS problem,
			   min(partition) < max(partition) AS is_split,
			   min(raw_key::text COLLATE "C") FILTER (WHERE place = 1)::bytea AS raw_key,
			   min(partition) FILTER (WHERE place = 1) AS first_partition, min(partition) FILTER (WHERE is_last) AS last_partition,
			   count(*) FILTER (WHERE is_late) AS late, count(*) FILTER (WHERE is_late AND is_repeat) AS resent,
			   count(*) FILTER (WHERE is_repeat) AS repeats, count(*) FILTER (WHERE has_twin AND NOT is_repeat) AS ties,
			   bool_or(is_delete) FILTER (WHERE wins) AS should_be_gone, bool_or(is_delete) FILTER (WHERE is_last) AS is_gone,
			   bool_or(is_late) FILTER (WHERE is_last) AS ends_late
		FROM compared GROUP BY compared.topic, row_key
	), by_topic AS (
		SELECT by_key.topic, max(partitions) AS partitions, sum(by_key.records)::bigint AS records, count(row_key) AS keys,
			   count(row_key) FILTER (WHERE is_split) AS split_keys, sum(late)::bigint AS late, sum(resent) AS resent,
			   sum(repeats)::bigint AS repeats, sum(by_key.ties)::bigint AS ties,
			   coalesce(sum(late - resent) FILTER (WHERE NOT is_split), 0) AS overtaken,
			   count(*) FILTER (WHERE ends_late AND NOT is_gone AND NOT should_be_gone) AS stale,
			   count(*) FILTER (WHERE NOT is_gone AND should_be_gone) AS resurrected,
			   count(*) FILTER (WHERE is_gone AND NOT should_be_gone) AS missing,
			   coalesce(sum(by_key.records) FILTER (WHERE row_key IS NULL), 0)::bigint AS unreadable, min(problem) AS problem
		FROM by_key GROUP BY by_key.topic
	)
	SELECT t.topic, t.records, t.keys, t.split_keys, t.late, t.repeats, t.ties, t.stale, t.resurrected, t.missing, t.unreadable,
		   nullif(concat_ws('; ',
			   CASE WHEN t.split_keys = 0 THEN NULL
					WHEN sample.keyless * 2 > cardinality(sample.keys)
						THEN 'records have no Kafka key, so those of one row go to several partitions'
					-- Some partitioner fits a handful of keys by chance.
					WHEN t.split_keys < 10 THEN 'keys were seen in several partitions, but too few to tell why'
					WHEN before IS NULL OR after IS NULL OR before = after
						THEN 'a key''s records go to several partitions, by no known partitioner'
					WHEN before.partitions = 1
						THEN format('partitions were added: keys moved from 1 partition to %s (%s)', after.partitions, after.partitioner)
					WHEN before.partitioner = after.partitioner AND before.partitions > after.partitions
						THEN format('a producer uses only some partitions: keys moved from %s partitions to %s (%s)', before.partitions, after.partitions, after.partitioner)
					WHEN before.partitioner = after.partitioner
						THEN format('partitions were added: keys moved from %s partitions to %s (%s)', before.partitions, after.partitions, after.partitioner)
					ELSE format('the partitioner changed: keys moved from %s with %s partitions to %s with %s',
								before.partitioner, before.partitions, after.partitioner, after.partitions) END,
			   CASE WHEN t.resent > 0 THEN 'old versions were sent again, as by a replay or from a dead-letter queue' END,
			   CASE WHEN t.overtaken > 0 THEN 'records overtook others within a partition, as with several producers or with retries' END,
			   CASE WHEN t.ties > 0 THEN 'different records of a key share a version, which cannot order them' END,
			   CASE WHEN t.unreadable > 0 THEN format('some records could not be read: %s', t.problem) END), '')
	FROM by_topic t,
	LATERAL (SELECT array_agg(raw_key) AS keys, array_agg(first_partition) AS firsts, array_agg(last_partition) AS lasts,
					count(*) - count(raw_key) AS keyless
			 FROM (SELECT * FROM by_key k WHERE k.topic = t.topic AND is_split AND row_key IS NOT NULL LIMIT 200) some_keys) sample,
	lww.audit_routing(sample.keys, sample.firsts, t.partitions) before,
	lww.audit_routing(sample.keys, sample.lasts, t.partitions) after
	ORDER BY t.topic;
END;
COMMENT ON FUNCTION lww.audit IS 'how the order of each key''s records is broken in some topics, and why';

CREATE FUNCTION lww.audit_jumps(
	server text, topics text[], version text, key text DEFAULT NULL, format text DEFAULT 'json'
) RETURNS TABLE (
	topic text, partition int, kafka_offset bigint, row_key text, previous_version numeric, row_version numeric, jump numeric, direction text
) LANGUAGE sql SET jit = off
BEGIN ATOMIC
	SELECT j.topic, j.partition, j.kafka_offset, encode(j.row_key, 'escape'), j.previous, j.row_version, j.row_version - j.previous,
		   CASE WHEN step < 0 THEN 'backwards' ELSE 'forwards' END
	FROM (SELECT ranked.*, lag(ranked.row_version) OVER by_arrival AS previous, rank - lag(rank) OVER by_arrival AS step
		  FROM (SELECT r.*, dense_rank() OVER (PARTITION BY r.topic, r.row_key ORDER BY r.row_version) AS rank
				FROM lww.audit_read(server, topics, version, NULL, key, format) r WHERE r.row_key IS NOT NULL) ranked
		  WINDOW by_arrival AS (PARTITION BY ranked.topic, ranked.row_key ORDER BY arrival, ranked.partition, ranked.kafka_offset)) j
	WHERE step NOT IN (0, 1)
	ORDER BY j.topic, arrival, j.partition, j.kafka_offset;
END;
COMMENT ON FUNCTION lww.audit_jumps IS 'the records whose version is not the next that their key has';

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
-- Watching.  A role sees the sinks whose owner's privileges it has.  pg_monitor sees the status and
-- the offsets of all, but nothing that comes out of a record.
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
SELECT s.name, nullif(t.relation::oid, 0)::regclass AS target, s.server, s.topics, t.key_columns, t.version_columns, s.columns,
	   s.root, s.exclude, s.deleted_when, s.only_when, s.format, s.key_format, s.envelope, s.mode,
	   s.soft_delete, s.on_new_field, s.on_error, s.max_parked, s.start_from,
	   s.on_offset_lost, s.global_versions, r.sink_id IS NULL AS paused, s.workers, s.shard, s.schemas,
	   s.first_sequence, s.gap_timeout, s.on_gap, s.max_buffered, s.merge_by, s.merge_wait, s.owner::oid::regrole,
	   nullif(t.tombstones::oid, 0)::regclass AS tombstone_table, t.floor, t.horizon, t.epochs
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

CREATE VIEW lww.offsets WITH (security_barrier) AS
SELECT s.name AS sink, o.topic, o.partition, o.next_offset, o.next_offset + o.lag AS end_offset, o.lag
FROM lww.sink s,
LATERAL (SELECT topic, partition, next_offset, end_offset - least(next_offset, end_offset) AS lag
		 FROM (SELECT topic, partition, min(next_offset) AS next_offset
			   FROM lww.sink_offset WHERE sink_id = s.id GROUP BY topic, partition) stored
		 LEFT JOIN lww.end_offsets(s.id) ends USING (topic, partition)) o
WHERE pg_has_role(s.owner, 'USAGE') OR pg_has_role('pg_monitor', 'USAGE');
COMMENT ON VIEW lww.offsets IS 'how far each sink, or the slowest of its workers, has read each partition';

CREATE VIEW lww.parked WITH (security_barrier) AS
SELECT p.id, s.name AS sink, p.kind, p.topic, p.partition, p.kafka_offset, p.key, p.value, p.headers,
	   p.record_time, p.sqlstate, p.reason, p.parked_at, p.attempts
FROM lww.parked_record p
JOIN lww.sink s ON s.id = p.sink_id
WHERE pg_has_role(s.owner, 'USAGE');
COMMENT ON VIEW lww.parked IS 'records that could not be applied, with their raw bytes and the reason';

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

GRANT SELECT ON lww.sinks, lww.status, lww.offsets, lww.parked, lww.gaps, lww.skips TO PUBLIC;
