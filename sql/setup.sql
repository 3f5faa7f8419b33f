-- Every other story runs in this database, with no broker and no preloading.
CREATE EXTENSION lww_sink;

-- A fresh table (id, ver, v) with a sink of the same name, on which most stories are told.
CREATE PROCEDURE new_sink(name text) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('CREATE TABLE %I (id int PRIMARY KEY, ver bigint, v text)', name);
	PERFORM lww.create_sink(name, name::regclass, version_columns => '{ver}', deleted_when => 'value.deleted');
END
$$;

-- Values as records for lww.apply_batch.
CREATE FUNCTION records(VARIADIC items text[]) RETURNS lww.record[] LANGUAGE sql
RETURN ARRAY(SELECT (convert_to(item, 'UTF8'), NULL, NULL, NULL, NULL, NULL, NULL)::lww.record
			 FROM unnest(items) item);

-- The outcome of one record, or what is wrong with it.
CREATE FUNCTION try(sink text, value text, key text DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	detail text;
BEGIN
	RETURN lww.apply(sink, value, key);
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
	RETURN SQLERRM || coalesce(': ' || nullif(detail, ''), '');
END
$$;

-- What a column of some type makes of a JSON field, or why it refuses it.  Leaves nothing behind.
CREATE FUNCTION read_as(type text, field text, options jsonb DEFAULT '{}') RETURNS text LANGUAGE plpgsql
SET timezone = 'UTC' SET datestyle = 'ISO' SET intervalstyle = 'postgres' AS $$
DECLARE
	result text;
BEGIN
	EXECUTE format('CREATE TABLE reading (id int PRIMARY KEY, ver int, v %s)', type);
	PERFORM lww.create_sink('reading', 'reading', version_columns => '{ver}', columns => jsonb_build_object('v', options));
	PERFORM lww.apply_batch('reading', records(format('{"id":1,"ver":1,"v":%s}', field)));
	EXECUTE 'SELECT coalesce(v::text, ''(null)'') FROM reading UNION ALL
			 SELECT replace(reason, ''column "v", read from value.v'', ''BAD'') FROM lww.parked WHERE sink = ''reading''' INTO result;
	RAISE SQLSTATE 'UNDO1';
EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
	RETURN result;
END
$$;

-- Applies records reversed, one at a time, twice, and as one batch, each time from the same start and
-- with waiting records retried.  Raises unless all agree.  Keeps the last, and lists its rows and what is parked.
CREATE FUNCTION in_every_order(name text, VARIADIC items text[]) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	reversed text[] := ARRAY(SELECT items[i] FROM generate_subscripts(items, 1, true) i);
	way text;
	result text[];
	previous text[];
BEGIN
	FOREACH way IN ARRAY '{reversed, singly, twice, batch}'::text[] LOOP
		BEGIN
			IF way = 'singly' THEN
				PERFORM lww.apply_batch(name, records(item)) FROM unnest(items) item;
			ELSE
				PERFORM lww.apply_batch(name, records(VARIADIC
					CASE way WHEN 'reversed' THEN reversed WHEN 'twice' THEN items || items ELSE items END));
			END IF;
			WHILE (SELECT count(*) > 0 FROM lww.retry(name) WHERE outcome <> 'parked') LOOP END LOOP;
			EXECUTE format('SELECT ARRAY(SELECT t::text FROM %s t ORDER BY 1) ||
				ARRAY(SELECT kind || '': '' || reason FROM lww.parked WHERE sink = $1 ORDER BY 1)',
				(SELECT target FROM lww.sinks s WHERE s.name = in_every_order.name)) INTO result USING name;
			IF result <> previous THEN
				RAISE '% gives %, and not %', way, result, previous;
			END IF;
			previous := result;
			IF way <> 'batch' THEN
				RAISE SQLSTATE 'UNDO1';
			END IF;
		EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
		END;
	END LOOP;
	RETURN QUERY SELECT unnest(result);
END
$$;

-- Applies steps, each "sink value", in all their orders, each order to a key of its own that stands for "?".
-- Lists what became of the keys, with how many orders gave each result, and then undoes it all.
CREATE FUNCTION all_orders(result text, VARIADIC steps text[]) RETURNS TABLE (outcome text, orders bigint)
LANGUAGE plpgsql AS $$
DECLARE
	taken record;
	outcomes text[];
BEGIN
	FOR taken IN
		WITH RECURSIVE partial(numbers) AS (
			SELECT '{}'::int[]
			UNION ALL
			SELECT numbers || n FROM partial, generate_subscripts(steps, 1) n WHERE n <> ALL (numbers))
		SELECT numbers, row_number() OVER (ORDER BY numbers) id FROM partial WHERE cardinality(numbers) = cardinality(steps)
	LOOP
		PERFORM lww.apply(split_part(steps[n], ' ', 1), replace(substring(steps[n] FROM ' (.*)'), '?', taken.id::text))
		FROM unnest(taken.numbers) n;
		EXECUTE format('SELECT $1 || coalesce((SELECT r::text FROM (%s WHERE id = $2) r), ''no row'')', result)
		INTO outcomes USING outcomes, taken.id;
	END LOOP;
	RAISE SQLSTATE 'UNDO1';
EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
	RETURN QUERY SELECT o, count(*) FROM unnest(outcomes) o GROUP BY 1 ORDER BY 1;
END
$$;

-- A fresh table (id, ...) with a sink of the same name for Debezium's records.
CREATE PROCEDURE new_debezium_sink(name text, columns text DEFAULT 'v text') LANGUAGE plpgsql
SET client_min_messages = warning AS $$
BEGIN
	EXECUTE format('CREATE TABLE %I (id int PRIMARY KEY, %s)', name, columns);
	PERFORM lww.create_sink(name, name::regclass, envelope => 'debezium');
END
$$;

-- Debezium's envelope around a row: with a given source block, or from PostgreSQL at a position.
CREATE FUNCTION envelope(op text, source jsonb, fields jsonb) RETURNS text LANGUAGE sql
RETURN jsonb_build_object('op', op, 'source', source, CASE op WHEN 'd' THEN 'before' ELSE 'after' END, fields)::text;
CREATE FUNCTION change(op text, lsn int, fields jsonb, ts_ms bigint DEFAULT NULL) RETURNS text LANGUAGE sql
RETURN envelope(op, jsonb_build_object('connector', 'postgresql', 'sequence', format('["%s","%1$s"]', lsn), 'ts_ms', ts_ms), fields);

-- What a column of a type holds after a Debezium record with a value, and with a schema unless that is null.
CREATE FUNCTION stored_as(type text, schema jsonb, value json, entry jsonb DEFAULT '{}') RETURNS text LANGUAGE plpgsql
SET TimeZone = 'UTC' SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' AS $$
DECLARE
	record text := replace(change('c', 1, '{"id":1,"v":"?"}'), '"?"', value::text);
	hint text;
BEGIN
	CALL new_debezium_sink('one_value', 'v ' || type);
	PERFORM lww.alter_sink('one_value', columns => jsonb_build_object('v', entry));
	IF schema IS NOT NULL THEN
		record := format('{"schema":{"type":"struct","fields":[{"field":"after","type":"struct","fields":[%s]}]},"payload":%s}',
						 schema || '{"field":"v"}', record);
	END IF;
	PERFORM lww.apply('one_value', record);
	RAISE '%', (SELECT v::text FROM one_value);	-- which also undoes it all
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
	RETURN SQLERRM || coalesce(E'\n' || nullif(hint, ''), '');
END
$$;

-- The two halves of a key update whose record lacks the value of "big".
CREATE FUNCTION leave(sink text, lsn int, old int, new int) RETURNS text LANGUAGE sql
RETURN lww.apply(sink, change('d', lsn, jsonb_build_object('id', old)),
				 headers => jsonb_build_object('__debezium.newkey', format('{"id":%s}', new)));
CREATE FUNCTION arrive(sink text, lsn int, old int, new int) RETURNS text LANGUAGE sql
RETURN lww.apply(sink, change('c', lsn, jsonb_build_object('id', new, 'big', '__debezium_unavailable_value')),
				 headers => jsonb_build_object('__debezium.oldkey', format('{"id":%s}', old)));

-- A fresh table (id, ver, ...) with a sink of the same name for patches.
CREATE PROCEDURE new_patch_sink(name text, columns text DEFAULT 'a text, b text') LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('CREATE TABLE %I (id int PRIMARY KEY, ver bigint, %s)', name, columns);
	PERFORM lww.create_sink(name, name::regclass, version_columns => '{ver}', deleted_when => 'value.deleted',
							mode => 'patch', global_versions => true);
END
$$;

-- What a column of some type makes of the field "v" of an Avro or Protobuf record, or why it is bad.
CREATE FUNCTION decoded(type text, format text, schema text, value bytea) RETURNS text LANGUAGE plpgsql
SET TimeZone = 'UTC' SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' SET client_min_messages = warning AS $$
DECLARE
	detail text;
BEGIN
	EXECUTE format('CREATE TABLE decoding (id int PRIMARY KEY, ver int, v %s)', type);
	PERFORM lww.create_sink('decoding', 'decoding', version_columns => '{ver}', format => format,
		schemas => jsonb_build_object('value', schema), columns => '{"id": "partition", "ver": "offset"}');
	PERFORM lww.apply('decoding', value, partition => 1, kafka_offset => 1);
	RAISE '%', (SELECT coalesce(v::text, '(null)') FROM decoding);	-- which also undoes it all
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
	RETURN SQLERRM || coalesce(': ' || nullif(detail, ''), '');
END
$$;

CREATE FUNCTION avro(type text, schema text, value bytea) RETURNS text LANGUAGE sql
RETURN decoded(type, 'avro', format('{"type":"record","name":"R","namespace":"n","fields":[{"name":"v","type":%s}]}', schema), value);

CREATE FUNCTION proto(type text, fields text, value bytea, syntax text DEFAULT 'proto3') RETURNS text LANGUAGE sql
RETURN decoded(type, 'protobuf', format('syntax = "%s"; package p; message M { %s }', syntax, fields), value);

-- A fresh table (id, seq, ...) with a sink of the same name for deltas.
CREATE PROCEDURE new_ledger(name text, columns text DEFAULT 'balance int, log text[]',
							combines jsonb DEFAULT '{"balance": {"combine": "sum"}, "log": {"combine": "append"}}')
LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('CREATE TABLE %I (id int PRIMARY KEY, seq bigint, %s)', name, columns);
	PERFORM lww.create_sink(name, name::regclass, version_columns => '{seq}', deleted_when => 'value.deleted',
							mode => 'sequence', columns => combines);
END
$$;

CREATE FUNCTION delta(id int, seq int, amount int DEFAULT 1) RETURNS text LANGUAGE sql
RETURN json_build_object('id', id, 'seq', seq, 'balance', amount, 'log', seq)::text;
