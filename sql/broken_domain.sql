-- This check names a table without its schema, which conversion's fixed search_path does not find.
CREATE TABLE colours (name text);
INSERT INTO colours VALUES ('red');
CREATE FUNCTION is_colour(text) RETURNS boolean LANGUAGE plpgsql
AS 'BEGIN RETURN EXISTS (SELECT FROM colours WHERE name = $1); END';
CREATE DOMAIN colour AS text CHECK (public.is_colour(VALUE));
CREATE TABLE painted (id int PRIMARY KEY, ver int, v colour);
SELECT lww.create_sink('painted', 'painted', version_columns => '{ver}');

-- That is no fault of the record, so it is an error and nothing is parked.
\set VERBOSITY sqlstate
SELECT * FROM lww.apply_batch('painted', records('{"id":1,"ver":1,"v":"red"}'));

-- The same goes for a function in SQL.
CREATE OR REPLACE FUNCTION is_colour(text) RETURNS boolean LANGUAGE sql
AS 'SELECT EXISTS (SELECT FROM colours WHERE name = $1)';
SELECT * FROM lww.apply_batch('painted', records('{"id":1,"ver":1,"v":"red"}'));
\set VERBOSITY default
SELECT parked_now FROM lww.status WHERE sink = 'painted';

-- Once it is mended, only what fails the check is parked.
ALTER FUNCTION is_colour SET search_path = public;
SELECT * FROM lww.apply_batch('painted', records('{"id":1,"ver":1,"v":"red"}', '{"id":2,"ver":1,"v":"loud"}'));
SELECT sqlstate FROM lww.parked WHERE sink = 'painted';
SELECT lww.drop_sink('painted', force => true);
