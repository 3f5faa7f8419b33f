\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE builds (id int PRIMARY KEY, ver bigint);
SELECT lww.create_sink('builds', 'builds', version_columns => '{ver}', only_when => $$header.build <> 'bad'$$);
CREATE FUNCTION builds_under(condition text) RETURNS text LANGUAGE sql AS $$
	SELECT lww.alter_sink('builds', only_when => condition);
	SELECT string_agg(action, ', ') FROM unnest('{"{\"build\":\"good\"}", "{\"build\":\"bad\"}", "{}"}'::jsonb[]) headers,
		lww.preview('builds', records => ARRAY[('{"id":1,"ver":1}', NULL, headers, NULL, NULL, NULL, NULL)::lww.record]);
$$;

-- Whether a record without the header differs from 'bad' is for the user to say.
SELECT lww.apply('builds', '{"id":1,"ver":1}');
SELECT lww.alter_sink('builds', only_when => $$value.env NOT IN ('it''s', 2)$$);
SELECT lww.apply('builds', '{"id":1,"ver":1,"env":null}');

-- What becomes of a good build, a bad one, and none.
SELECT condition, builds_under(condition) FROM unnest(ARRAY[
	$$header.build <> 'bad'$$, $$header.build IS DISTINCT FROM 'bad'$$, $$header.build <> 'bad' AND header.build IS NOT NULL$$,
	$$header.build IS NOT DISTINCT FROM 'good'$$, $$header.build IS DISTINCT FROM NULL$$, $$header.build = 'good'$$,
	$$header.build <> 'bad' AND value.id = 2$$]) condition;
SELECT lww.alter_sink('builds', only_when => $$header.build IS DISTINCT 'bad'$$);

-- So it is with deleted_when.  But a patch that lacks the field has not changed it.
SELECT lww.alter_sink('builds', only_when => '', deleted_when => $$value.state <> 'live'$$);
SELECT lww.apply('builds', '{"id":1,"ver":1}');
SELECT lww.alter_sink('builds', mode => 'patch');
SELECT lww.apply('builds', '{"id":1,"ver":1}');
