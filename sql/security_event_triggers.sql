-- The extension's own DDL fires no event trigger as a superuser, whoever has set it off.
CREATE ROLE regress_lww_builder;
CREATE ROLE regress_lww_buyer;
CREATE SCHEMA built AUTHORIZATION regress_lww_builder;
SET search_path = built, public;
\pset tuples_only on
SET ROLE regress_lww_builder;
CREATE TABLE house (id int PRIMARY KEY, ver int);
RESET ROLE;
CREATE FUNCTION tell_event() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
	RAISE NOTICE '% of % as %', TG_EVENT, TG_TAG,
		(SELECT CASE WHEN rolsuper THEN 'a superuser' ELSE rolname END FROM pg_roles WHERE rolname = current_user);
END
$$;
CREATE EVENT TRIGGER regress_lww_start ON ddl_command_start EXECUTE FUNCTION tell_event();
CREATE EVENT TRIGGER regress_lww_rewrite ON table_rewrite EXECUTE FUNCTION tell_event();

-- Making the tombstones fires none.
SET ROLE regress_lww_builder;
SELECT lww.create_sink('house', 'house', version_columns => '{ver}');

-- The superuser's statement fires them as usual.  Widening the tombstones only shows as a rewrite, by their owner.
-- So a trigger that keeps a log of statements, in a table that the owner may not write, is not in the way.
RESET ROLE;
ALTER TABLE house ALTER id TYPE bigint;

-- Handing the tombstones over fires none, and nor does dropping them.
ALTER TABLE house OWNER TO regress_lww_buyer;
SELECT relowner::regrole FROM pg_class WHERE oid = 'lww.house_tombstones'::regclass;
SELECT lww.drop_sink('house');

DROP EVENT TRIGGER regress_lww_start, regress_lww_rewrite;
SET client_min_messages = warning;
DROP OWNED BY regress_lww_builder, regress_lww_buyer CASCADE;
DROP ROLE regress_lww_builder, regress_lww_buyer;
