-- lww_sink--0.1.sql: f68afd2ae3197c98d9caf0f1486b498a4a356f8a6479349b88de49d710dde700
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA lww;
ALTER SCHEMA lww OWNER TO postgres;
COMMENT ON SCHEMA lww IS 'the objects of lww_sink, and the tombstones of its tables';
CREATE EXTENSION IF NOT EXISTS lww_sink WITH SCHEMA lww;
COMMENT ON EXTENSION lww_sink IS 'Kafka into tables: the same records give the same table, in any order';
CREATE TYPE public.colour AS ENUM (
    'red',
    'green'
);
ALTER TYPE public.colour OWNER TO postgres;
CREATE FUNCTION public.change(op text, image jsonb, lsn integer) RETURNS jsonb
    LANGUAGE sql
    RETURN jsonb_build_object('op', op, CASE op WHEN 'd'::text THEN 'before'::text ELSE 'after'::text END, image, 'source', jsonb_build_object('connector', 'postgresql', 'ts_ms', '1700000000000'::bigint, 'lsn', lsn, 'sequence', format('["1","%s"]'::text, lsn)));
ALTER FUNCTION public.change(op text, image jsonb, lsn integer) OWNER TO postgres;
CREATE SERVER kafka FOREIGN DATA WRAPPER lww_kafka OPTIONS (
    "bootstrap.servers" 'BROKERS'
);
ALTER SERVER kafka OWNER TO postgres;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public."Old Things" (
    name text NOT NULL COLLATE pg_catalog."C",
    shade public.colour NOT NULL,
    at timestamp with time zone
);
ALTER TABLE public."Old Things" OWNER TO postgres;
CREATE TABLE lww."Old Things_tombstones" (
    key_1 text NOT NULL COLLATE pg_catalog."C",
    key_2 public.colour NOT NULL,
    version_1 timestamp with time zone,
    deleted_at timestamp with time zone,
    partial jsonb,
    moved jsonb
);
ALTER TABLE lww."Old Things_tombstones" OWNER TO postgres;
COMMENT ON TABLE lww."Old Things_tombstones" IS 'internal: see lww.tombstones';
CREATE TABLE public.ledger (
    id integer NOT NULL,
    seq integer,
    total integer
);
ALTER TABLE public.ledger OWNER TO postgres;
CREATE TABLE lww.ledger_tombstones (
    key_1 integer NOT NULL,
    version_1 integer,
    deleted_at timestamp with time zone,
    partial jsonb,
    moved jsonb
);
ALTER TABLE lww.ledger_tombstones OWNER TO postgres;
COMMENT ON TABLE lww.ledger_tombstones IS 'internal: see lww.tombstones';
CREATE TABLE public.orders (
    id bigint NOT NULL,
    status text,
    version bigint NOT NULL
);
ALTER TABLE public.orders OWNER TO postgres;
CREATE TABLE lww.orders_tombstones (
    key_1 bigint NOT NULL,
    version_1 bigint,
    deleted_at timestamp with time zone,
    partial jsonb,
    moved jsonb
);
ALTER TABLE lww.orders_tombstones OWNER TO postgres;
COMMENT ON TABLE lww.orders_tombstones IS 'internal: see lww.tombstones';
CREATE TABLE public.patched (
    id integer NOT NULL,
    v integer,
    a text NOT NULL,
    b text,
    parent integer,
    gone boolean
);
ALTER TABLE public.patched OWNER TO postgres;
CREATE TABLE lww.patched_tombstones (
    key_1 integer NOT NULL,
    version_1 integer,
    deleted_at timestamp with time zone,
    partial jsonb,
    moved jsonb
);
ALTER TABLE lww.patched_tombstones OWNER TO postgres;
COMMENT ON TABLE lww.patched_tombstones IS 'internal: see lww.tombstones';
CREATE TABLE public.replica (
    id integer NOT NULL,
    big text,
    _version bigint[]
);
ALTER TABLE public.replica OWNER TO postgres;
CREATE TABLE lww.replica_tombstones (
    key_1 integer NOT NULL,
    version_1 bigint[],
    deleted_at timestamp with time zone,
    partial jsonb,
    moved jsonb
);
ALTER TABLE lww.replica_tombstones OWNER TO postgres;
COMMENT ON TABLE lww.replica_tombstones IS 'internal: see lww.tombstones';
CREATE TABLE public.journal (
    line integer NOT NULL,
    id bigint,
    version bigint
);
ALTER TABLE public.journal OWNER TO postgres;
CREATE SEQUENCE public.journal_line_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER TABLE public.journal_line_seq OWNER TO postgres;
ALTER SEQUENCE public.journal_line_seq OWNED BY public.journal.line;
CREATE TABLE public.parents (
    id integer NOT NULL
);
ALTER TABLE public.parents OWNER TO postgres;
ALTER TABLE ONLY public.journal ALTER COLUMN line SET DEFAULT nextval('public.journal_line_seq'::regclass);
COPY lww."Old Things_tombstones" (key_1, key_2, version_1, deleted_at, partial, moved) FROM stdin;
deleted	green	2005-01-01 00:00:00+00	2026-12-25 15:13:18.606032+00	\N	\N
erased	red	\N	2026-12-25 15:13:18.606981+00	\N	\N
\.
COPY lww.ledger_tombstones (key_1, version_1, deleted_at, partial, moved) FROM stdin;
1	\N	\N	[1]	\N
\.
COPY lww.orders_tombstones (key_1, version_1, deleted_at, partial, moved) FROM stdin;
1	5	2026-12-25 15:13:18.528215+00	\N	\N
\.
COPY lww.parked_record (id, sink_id, kind, digest, value, key, headers, topic, partition, kafka_offset, record_time, sqlstate, reason, parked_at, attempts) FROM stdin;
1	1	bad	\\x0f94822f76a497ca00107835c2389e54a035414a3760d313223229a7c656bce6	\\x6e6f74204a534f4e	\N	\N	release	0	3	1970-01-01 00:00:00.001+00	22032	record's value is not valid JSON. It has a syntax error.	2026-12-25 15:13:18.528215+00	1
2	2	bad	\\x0f94822f76a497ca00107835c2389e54a035414a3760d313223229a7c656bce6	\\x6e6f74204a534f4e	\N	\N	release	0	3	1970-01-01 00:00:00.001+00	22032	record's value is not valid JSON. It has a syntax error.	2026-12-25 15:13:18.566359+00	1
3	3	too_late	\\x88923f0a936fe1e8e6c1c437e66b378785b7a266bf2eaa99dae1f94bfd16d7de	\\x7b226e616d65223a20226c617465222c20227368616465223a2022726564222c20226174223a2022323030322d30312d3031227d	\N	\N	\N	\N	\N	\N	55000	version is at or below that of a purged tombstone, so the row may have been deleted since. If it has not, apply it with force => true.	2026-12-25 15:13:18.601356+00	1
4	4	waiting	\\x4a33dddc3fc1056f464e517f6bebbb3d4b85ef808b78bdc4aa2ba2c66635ba74	\\x7b226964223a20332c202276223a20312c202261223a20226368696c64222c2022706172656e74223a20397d	\N	\N	\N	\N	\N	\N	23503	insert or update on table "patched" violates foreign key constraint "patched_parent_fkey". Key (parent)=(9) is not present in table "parents".	2026-12-25 15:13:18.636679+00	2
\.
COPY lww.patched_tombstones (key_1, version_1, deleted_at, partial, moved) FROM stdin;
1	\N	\N	{"a": [["1"]], "parent": []}	\N
2	\N	\N	{"b": [["5"], "aside"], "v": [["5"], "5"], "id": [["5"], "2"]}	\N
4	3	2026-12-25 15:13:18.636679+00	{"b": [], "parent": []}	\N
\.
COPY lww.queue (id, sink_id, key, "position", skipped, skipped_at) FROM stdin;
1	5	{"id": 1}	3	{[2,3)}	2026-12-25 15:13:18.684554+00
\.
COPY lww.queued_record (sink_id, queue_id, sequence, value, key, headers, topic, partition, kafka_offset, record_time, queued_at) FROM stdin;
5	1	5	\\x7b226964223a20312c2022736571223a20352c2022746f74616c223a20357d	\N	\N	\N	\N	\N	\N	2026-12-25 15:13:18.673883+00
\.
COPY lww.replica_tombstones (key_1, version_1, deleted_at, partial, moved) FROM stdin;
1	{1,1,1,20}	2026-12-25 15:13:18.718711+00	\N	[{"": [["{1,1,1,20}"]], "id": [["{1,1,1,10}"], "1"], "big": [["{1,1,1,10}"], "kept"], "_version": [["{1,1,1,10}"], "{1,1,1,10}"]}]
\.
COPY lww.sink (id, name, owner, revision, target_id, server, topics, columns, root, exclude, deleted_when, only_when, format, key_format, envelope, mode, soft_delete, on_new_field, on_error, max_parked, start_from, on_offset_lost, global_versions, workers, shard, schemas, first_sequence, gap_timeout, on_gap, max_buffered, merge_by, merge_wait) FROM stdin;
5	ledger	postgres	10	5	\N	\N	{"total": {"combine": "sum"}}	value	\N	\N	\N	json	auto	plain	sequence	\N	ignore	park	10000	earliest	stop	\N	1	\N	\N	1	00:01:00	wait	100000	\N	00:00:01
3	things	postgres	6	3	\N	\N	\N	value	\N	value.gone	\N	json	auto	plain	upsert	\N	ignore	park	10000	earliest	stop	\N	1	\N	\N	1	00:01:00	wait	100000	\N	00:00:01
1	orders	postgres	2	1	kafka	{release}	\N	value	\N	value.deleted	\N	json	auto	plain	upsert	\N	ignore	park	10000	earliest	stop	t	2	\N	\N	1	00:01:00	wait	100000	\N	00:00:01
6	replica	postgres	13	6	\N	\N	\N	value	\N	\N	\N	json	auto	debezium	upsert	\N	ignore	park	10000	earliest	stop	\N	1	\N	\N	1	00:01:00	wait	100000	\N	00:00:01
4	patched	postgres	8	4	\N	\N	\N	value	\N	value.deleted	\N	json	auto	plain	patch	gone	ignore	park	10000	earliest	stop	\N	1	\N	\N	1	00:01:00	wait	100000	\N	00:00:01
2	journal	postgres	4	2	kafka	{release}	\N	value	\N	\N	\N	json	auto	plain	append	\N	ignore	park	10000	earliest	stop	\N	1	\N	\N	1	00:01:00	wait	100000	value.version	00:00:00
\.
COPY lww.sink_counter (sink_id, worker, inserted, updated, deleted, truncated, tombstoned, stale, duplicate, tie_won, tie_lost, buffered, parked, skipped, fetch_seconds, decode_seconds, write_seconds) FROM stdin;
1	0	0	0	1	0	0	0	0	0	0	0	1	0	3.8943e-05	7.455e-05	0.002768161
1	1	2	0	0	0	0	0	0	0	0	0	0	0	0.000345326	0.00011763	0.001140204
2	0	3	0	0	0	0	0	0	0	0	0	1	0	7.3678e-05	0.001216207	0.000226564
3	0	0	0	0	0	0	0	0	0	0	0	0	0	0	0	0
4	0	0	0	0	0	0	0	0	0	0	0	0	0	0	0	0
5	0	0	0	0	0	0	0	0	0	0	0	0	0	0	0	0
6	0	0	0	0	0	0	0	0	0	0	0	0	0	0	0	0
\.
COPY lww.sink_field (sink_id, name) FROM stdin;
2	deleted
2	status
\.
COPY lww.sink_offset (sink_id, topic, partition, worker, next_offset, read_until, repair_from, repair_until, anchor_offset, anchor_hash, anchor_epoch, last_offset, last_hash, last_epoch, topic_id, unread_since) FROM stdin;
1	release	0	0	4	0	\N	0	3	5600446276934901497	-1	3	5600446276934901497	-1	00000000-0000-0000-0000-000000000000	2026-12-25 15:13:18.486004+00
1	release	0	1	4	0	\N	0	3	5600446276934901497	-1	3	5600446276934901497	-1	00000000-0000-0000-0000-000000000000	2026-12-25 15:13:18.486004+00
2	release	0	0	4	0	\N	0	3	5600446276934901497	-1	3	5600446276934901497	-1	00000000-0000-0000-0000-000000000000	2026-12-25 15:13:18.509504+00
\.
COPY lww.sink_source (sink_id, highest, highest_at, seen_at, suspects, merged_until, late) FROM stdin;
1	\N	-infinity	-infinity	0	\N	0
2	\N	-infinity	-infinity	0	7	1
3	\N	-infinity	-infinity	0	\N	0
4	\N	-infinity	-infinity	0	\N	0
5	\N	-infinity	-infinity	0	\N	0
6	{1,1,1,20}	2023-11-14 22:13:20+00	2023-11-14 22:13:20+00	0	\N	0
\.
COPY lww.target (id, relation, tombstones, key_columns, version_columns, floor, horizon, any_partial, epochs) FROM stdin;
1	public.orders	lww.orders_tombstones	{id}	{version}	\N	\N	f	{}
2	public.journal		{}	{}	\N	\N	f	{}
3	public."Old Things"	lww."Old Things_tombstones"	{name,shade}	{at}	{"2001-01-01 00:00:00+00"}	{"2003-01-01 00:00:00+00"}	f	{}
4	public.patched	lww.patched_tombstones	{id}	{v}	\N	\N	t	{}
5	public.ledger	lww.ledger_tombstones	{id}	{seq}	\N	\N	t	{}
6	public.replica	lww.replica_tombstones	{id}	{_version}	\N	\N	t	{"2001-01-01 00:00:00+00"}
\.
COPY public."Old Things" (name, shade, at) FROM stdin;
\.
COPY public.journal (line, id, version) FROM stdin;
1	1	5
2	2	7
3	3	6
\.
COPY public.ledger (id, seq, total) FROM stdin;
1	3	4
\.
COPY public.orders (id, status, version) FROM stdin;
2	paid	7
3	placed	6
\.
COPY public.parents (id) FROM stdin;
\.
COPY public.patched (id, v, a, b, parent, gone) FROM stdin;
1	3	first	third	\N	f
4	1	marked	\N	\N	t
\.
COPY public.replica (id, big, _version) FROM stdin;
\.
SELECT pg_catalog.setval('lww.parked_record_id_seq', 4, true);
SELECT pg_catalog.setval('lww.queue_id_seq', 1, true);
SELECT pg_catalog.setval('lww.revision', 13, true);
SELECT pg_catalog.setval('lww.sink_id_seq', 6, true);
SELECT pg_catalog.setval('lww.target_id_seq', 6, true);
SELECT pg_catalog.setval('public.journal_line_seq', 3, true);
ALTER TABLE ONLY lww."Old Things_tombstones"
    ADD CONSTRAINT "Old Things_tombstones_pkey" PRIMARY KEY (key_1, key_2);
ALTER TABLE ONLY lww.ledger_tombstones
    ADD CONSTRAINT ledger_tombstones_pkey PRIMARY KEY (key_1);
ALTER TABLE ONLY lww.orders_tombstones
    ADD CONSTRAINT orders_tombstones_pkey PRIMARY KEY (key_1);
ALTER TABLE ONLY lww.patched_tombstones
    ADD CONSTRAINT patched_tombstones_pkey PRIMARY KEY (key_1);
ALTER TABLE ONLY lww.replica_tombstones
    ADD CONSTRAINT replica_tombstones_pkey PRIMARY KEY (key_1);
ALTER TABLE ONLY public."Old Things"
    ADD CONSTRAINT "Old Things_pkey" PRIMARY KEY (name, shade);
ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.parents
    ADD CONSTRAINT parents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.patched
    ADD CONSTRAINT patched_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.replica
    ADD CONSTRAINT replica_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.patched
    ADD CONSTRAINT patched_parent_fkey FOREIGN KEY (parent) REFERENCES public.parents(id);
