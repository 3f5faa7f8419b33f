-- Is a topic's order broken?  Sorts and windows do the work, so a topic may be larger than memory.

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
