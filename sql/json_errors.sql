\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- Text that is not JSON is refused with the cause, and with the place if there is one.
CALL new_sink('garbled');
CREATE FUNCTION pg_temp.problem(value text) RETURNS text LANGUAGE sql RETURN (
	SELECT problem FROM lww.preview('garbled',
		records => ARRAY[(convert_to(value, 'UTF8'), NULL, NULL, NULL, NULL, NULL, NULL)::lww.record]));
SELECT to_json(value), pg_temp.problem(value) FROM unnest(ARRAY[
	'{"id":1 "ver":2}', '{"id" 1}', '{id:1}', '{"id":[1}', '{"id":[1,]}', '{"id":,"ver":2}', '{"id":01}', '{"id":True}',
	'{"v":"\x"}', '{"\x":1}', '{"v":"\ud800"}', E'{"v":"a\nb"}', U&'\FEFF{"id" 1}',
	']', '}', '{} ] ', '1] [2', '12 Main St', '1,2', '']) value;

-- Wherever a record is cut off, the error says that it may have been.
SELECT pg_temp.problem(left(whole, length)), count(*)
FROM (VALUES ('{"id":1,"ver":2,"v":[{"a":"b\"c"},[],{}]}')) record (whole), generate_series(1, length(whole) - 1) length
GROUP BY 1 ORDER BY 1;
