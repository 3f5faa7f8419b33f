\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE text_versioned (id int PRIMARY KEY, ver text);
SELECT lww.create_sink('text_versioned', 'text_versioned', version_columns => '{ver}');

-- As text 9 is above 10, so a number is no version for a text column.
SELECT lww.apply('text_versioned', '{"id":1,"ver":9}');

-- Digits in a string may have one width.  A record is bad only once the order would be wrong.
SELECT first, second, try('text_versioned', format('{"id":%s,"ver":"%s"}', id, first)), try('text_versioned', format('{"id":%s,"ver":"%s"}', id, second))
FROM (VALUES (1, '9', '10'), (2, '10', '9'), (3, 'v9', 'v10'), (4, '0999', '1000'), (5, '1', '10'), (6, '01HZ9', '01J10'),
			 (7, '10:00:00.25', '10:00:00.5')) AS given (id, first, second);
SELECT * FROM lww.apply_batch('text_versioned', records('{"id":8,"ver":"9"}', '{"id":8,"ver":"10"}', '{"id":9,"ver":"10"}'));
SELECT lww.alter_sink('text_versioned', columns => '{"ver": {"as": "text"}}');
SELECT lww.apply('text_versioned', '{"id":10,"ver":1700000000007}');
SELECT lww.alter_sink('text_versioned', columns => '{"ver": "offset"}');

-- An offset compares with nothing else.  A timestamp compares only with milliseconds.
CREATE TABLE either (id int PRIMARY KEY, ver bigint);
SELECT lww.create_sink('either', 'either', version_columns => '{ver}', columns => '{"ver": ["value.at", "offset"]}');
SELECT lww.create_sink('either', 'either', version_columns => '{ver}', columns => '{"ver": ["value.at", "timestamp"]}');
SELECT lww.apply('either', '{"id":1,"at":1700000000}');
SELECT lww.apply('either', '{"id":1,"at":1700000000007}'), lww.apply('either', NULL::text, '1', record_time => '2024-01-01');

-- The number need not end the text.  Hexadecimal digits and fractions do sort as text.
SELECT lww.alter_sink('text_versioned', columns => '{"ver": null}');
SELECT first, second, try('text_versioned', format('{"id":%s,"ver":"%s"}', id, first)), try('text_versioned', format('{"id":%s,"ver":"%s"}', id, second))
FROM (VALUES (11, '9.5', '10.5'), (12, '9-f3a', '10-07c'), (13, '1.9.0', '1.10.0'), (14, '9', '10.5'), (15, '10ab-1', '9abc-1'),
			 (16, '10:00:00.25+01', '10:00:00.5+01'), (17, '2024-09-30', '2024-10-01')) AS given (id, first, second);

-- A number that is said to count from 1970 is a time, and so its table keeps places.
CREATE TABLE in_seconds (id int PRIMARY KEY, ver bigint, v text);
SELECT lww.create_sink('in_seconds', 'in_seconds', version_columns => '{ver}', columns => '{"ver": {"as": "epoch_s"}}');
SELECT lww.apply('in_seconds', format('{"id":1,"ver":1700000000,"v":"%s"}', v), topic => 't', partition => 0, kafka_offset => n)
FROM unnest('{pending,paid}'::text[]) WITH ORDINALITY AS given (v, n);
SELECT v, (SELECT count(*) FROM lww.parked WHERE sink = 'in_seconds') FROM in_seconds;

-- It is one in a string too, as Protobuf's JSON has it.
SELECT lww.apply('in_seconds', '{"id":2,"ver":"1700000000000"}'), lww.apply('in_seconds', '{"id":3,"ver":"1700000000"}');
