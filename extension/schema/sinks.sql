-- Sinks and their settings.  Only the extension's C code reads and writes the tables, here and
-- in the other files.  Users have the views, in which a role sees the sinks whose owner's
-- privileges it has.

CREATE TABLE lww.target (
	id serial PRIMARY KEY,
	relation lww.table_ref NOT NULL, -- 0 once the table has been dropped
	tombstones lww.table_ref NOT NULL, -- 0 if there is no such table
	key_columns text[] NOT NULL,
	version_columns text[] NOT NULL,
	floor text[],
	horizon text[],
	any_partial boolean NOT NULL DEFAULT false,
	epochs timestamptz[] NOT NULL DEFAULT '{}',
	-- The greatest version through which a truncate or a floor has deleted the rows.
	cleared text[], -- since 0.2
	-- The settings of its last sink.  They count only while it has none.
	last_mode text, -- since 0.2
	last_soft_delete text, -- since 0.2
	last_first_sequence bigint -- since 0.2
);
CREATE UNIQUE INDEX ON lww.target (relation) WHERE relation <> 0::oid;
COMMENT ON TABLE lww.target IS 'internal: what the sinks of one table share, and what it remembers without them';
COMMENT ON SEQUENCE lww.target_id_seq IS 'internal: numbers the tables that have sinks';
SELECT pg_extension_config_dump('lww.target', '');
SELECT pg_extension_config_dump('lww.target_id_seq', '');

CREATE SEQUENCE lww.revision;
COMMENT ON SEQUENCE lww.revision IS 'internal: numbers the changes to sinks';
SELECT pg_extension_config_dump('lww.revision', '');

CREATE TABLE lww.sink (
	id serial PRIMARY KEY,
	name text NOT NULL UNIQUE,
	owner lww.role_ref NOT NULL,
	revision bigint NOT NULL DEFAULT nextval('lww.revision'),
	target_id int NOT NULL
	-- settings: columns
);
COMMENT ON TABLE lww.sink IS 'internal: see the view lww.sinks';
COMMENT ON SEQUENCE lww.sink_id_seq IS 'internal: numbers the sinks';
SELECT pg_extension_config_dump('lww.sink', '');
SELECT pg_extension_config_dump('lww.sink_id_seq', '');

-- since 0.2
CREATE TABLE lww.former_sink (
	id int PRIMARY KEY DEFAULT nextval('lww.sink_id_seq'),
	target_id int NOT NULL,
	name text NOT NULL,
	server text
);
COMMENT ON TABLE lww.former_sink IS 'internal: whose offsets and queues a table keeps for its next sink';
SELECT pg_extension_config_dump('lww.former_sink', '');

-- A sink is paused unless it has a row here.  Dumps leave this table out, so a restored sink is paused.
CREATE TABLE lww.sink_run (
	sink_id int PRIMARY KEY,
	failure text
);
COMMENT ON TABLE lww.sink_run IS 'internal: see the view lww.status';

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
	merge_wait interval DEFAULT '1 s',
	ignore_fields text[] DEFAULT NULL, -- since 0.2
	max_future interval DEFAULT '1 day' -- since 0.2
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
	-- settings since 0.2: arguments
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'lww_alter_sink';
COMMENT ON FUNCTION lww.alter_sink IS 'change the settings that are given; an empty one is cleared';

CREATE FUNCTION lww.drop_sink(
	sink text,
	force boolean DEFAULT false -- since 0.2
) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'lww_drop_sink';
COMMENT ON FUNCTION lww.drop_sink IS 'remove a sink; its table keeps its rows and, unless forced, what it remembers';

CREATE FUNCTION lww.forget_table(target regclass) RETURNS boolean
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_forget_table';
COMMENT ON FUNCTION lww.forget_table IS 'remove what a table without sinks remembers; returns whether there was anything';

CREATE FUNCTION lww.pause(sink text) RETURNS void
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_pause';
COMMENT ON FUNCTION lww.pause IS 'stop reading the sink''s topics';

CREATE FUNCTION lww.resume(sink text) RETURNS void
	LANGUAGE c AS 'MODULE_PATHNAME', 'lww_resume';
COMMENT ON FUNCTION lww.resume IS 'start a paused or failed sink';

CREATE VIEW lww.sinks WITH (security_barrier) AS
SELECT s.name, nullif(t.relation::oid, 0)::regclass AS target, s.server, s.topics, t.key_columns, t.version_columns, s.columns,
	   s.root, s.exclude, s.deleted_when, s.only_when, s.format, s.key_format, s.envelope, s.mode,
	   s.soft_delete, s.on_new_field, s.on_error, s.max_parked, s.start_from,
	   s.on_offset_lost, s.global_versions, r.sink_id IS NULL AS paused, s.workers, s.shard, s.schemas,
	   s.first_sequence, s.gap_timeout, s.on_gap, s.max_buffered, s.merge_by, s.merge_wait, s.owner::oid::regrole,
	   nullif(t.tombstones::oid, 0)::regclass AS tombstone_table, t.floor, t.horizon, t.epochs
	-- settings since 0.2: results
FROM lww.sink s
JOIN lww.target t ON t.id = s.target_id
LEFT JOIN lww.sink_run r ON r.sink_id = s.id
WHERE pg_has_role(s.owner, 'USAGE');
COMMENT ON VIEW lww.sinks IS 'the configuration of each sink';
