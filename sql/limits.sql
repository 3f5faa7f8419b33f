CREATE TABLE limited (id int PRIMARY KEY, ver int, v text, doc jsonb);
SELECT lww.create_sink('limited', 'limited', version_columns => '{ver}');
CREATE FUNCTION padded(id int, bytes int) RETURNS text LANGUAGE sql
RETURN rpad(format('{"id":%s,"ver":1,"v":"', id), bytes - 2, 'x') || '"}';
CREATE FUNCTION nested(id int, levels int) RETURNS text LANGUAGE sql
RETURN format('{"id":%s,"ver":1,"doc":%s%s}', id, repeat('[', levels - 1), repeat(']', levels - 1));

-- A value of 16 MB lands whole.
SELECT try('limited', padded(1, 16 * 1024 * 1024));
SELECT length(v) FROM limited;

-- The limit is 64 MB, to the byte, for a value and for a key that is read.
SELECT try('limited', '{"id":2,"ver":1}' || repeat(' ', 64 * 1024 * 1024 - 16));
SELECT try('limited', '{"id":2,"ver":2}' || repeat(' ', 64 * 1024 * 1024 - 15));
SELECT try('limited', '{"ver":1}', key => repeat(' ', 64 * 1024 * 1024 + 1));

-- Nesting ends at 256 levels, also in a field that no column reads.
SELECT levels, try('limited', nested(levels, levels)) FROM unnest('{256,257,1000000}'::int[]) levels;
SELECT try('limited', replace(nested(3, 257), 'doc', 'unread'));

-- A document has at most 2^23 values: here the object, two numbers, the array and its elements.
SELECT extra, try('limited', format('{"id":4,"ver":1,"unread":[0%s]}', repeat(',0', (1 << 23) - 5 + extra)))
FROM generate_series(0, 1) extra;

-- Converting a record may take 1 GB.  Each of these decimals has a few bytes, and stands for 32,768 digits.
SELECT read_as('numeric[]', format('[%s]', string_agg('{"scale":-32767,"value":"AQ=="}', ',')))::varchar(80)
FROM generate_series(1, 20000);
SELECT avro('jsonb', '{"type":"array","items":{"type":"bytes","logicalType":"decimal","scale":-32767}}',
	'\xc0b802' || decode(repeat('0201', 20000), 'hex') || '\x00')::varchar(80);

-- In a batch such a record is parked whole, and its neighbours land.
SELECT * FROM lww.apply_batch('limited', records('{"id":5,"ver":1}', nested(6, 300), '{"id":7,"ver":1}'));
SELECT sqlstate, convert_from(value, 'UTF8') = nested(6, 300) AS whole FROM lww.parked WHERE sink = 'limited';
SELECT id FROM limited ORDER BY id;

-- One that is too large to read can still be forgotten, by the record's own key.
SELECT * FROM lww.apply_batch('limited',
	ARRAY[(repeat(' ', 64 * 1024 * 1024 + 1)::bytea, '8', NULL, NULL, NULL, NULL, NULL)::lww.record]);
SELECT lww.forget('limited', '8');
SELECT lww.drop_sink('limited', force => true);
