-- The types by which the catalog names tables and roles, so that a dump names them too.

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
