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
