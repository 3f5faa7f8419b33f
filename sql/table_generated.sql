\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- Generated columns are computed.  An identity, or a default that is not constant, is filled once and then kept.
CREATE SEQUENCE tickets START 100;
CREATE TABLE computed (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, ver bigint, n int DEFAULT 7,
	twice int GENERATED ALWAYS AS (n * 2) STORED, row_no int GENERATED ALWAYS AS IDENTITY, ticket int DEFAULT nextval('tickets'));
SELECT lww.create_sink('computed', 'computed', version_columns => '{ver}');
SELECT lww.apply('computed', '{"id":50,"ver":1,"n":1,"twice":0,"row_no":0}');
SELECT * FROM computed;
SELECT lww.apply('computed', '{"id":50,"ver":2}'), lww.apply('computed', '{"id":50,"ver":2}');
SELECT * FROM computed;
SELECT lww.alter_sink('computed', columns => '{"twice": "value.n"}');
