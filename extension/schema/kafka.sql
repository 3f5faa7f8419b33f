-- Kafka clusters, and the functions that read a topic on behalf of a session.

CREATE FUNCTION lww.validate_options(text[], oid) RETURNS void
	LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'lww_validate_options';
COMMENT ON FUNCTION lww.validate_options IS 'internal: checks the options of an lww_kafka server';

CREATE FOREIGN DATA WRAPPER lww_kafka VALIDATOR lww.validate_options;
COMMENT ON FOREIGN DATA WRAPPER lww_kafka IS 'a Kafka cluster that sinks read';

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

CREATE FUNCTION lww.verify(sink text) RETURNS TABLE (key jsonb, problem text)
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_verify';
COMMENT ON FUNCTION lww.verify IS 'read the topics again, and list the keys whose rows do not follow from them';

CREATE FUNCTION lww.mirror(server text, topic_pattern text, schema text DEFAULT 'public', paused boolean DEFAULT false)
	RETURNS TABLE (topic text, action text, sink text, target regclass, reason text) ROWS 50
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_mirror';
COMMENT ON FUNCTION lww.mirror IS 'make a table and a sink for each Debezium topic that matches and has none';
