\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE seats (id int PRIMARY KEY, ver bigint, seat text);
CREATE UNIQUE INDEX ON seats (lower(seat));
SELECT lww.create_sink('seats', 'seats', version_columns => '{ver}');
SELECT in_every_order('seats', '{"id":1,"ver":1,"seat":"a"}', '{"id":2,"ver":1,"seat":"b"}');

-- Two rows swap their values by way of a third.
SELECT in_every_order('seats', '{"id":1,"ver":2,"seat":"aisle"}', '{"id":2,"ver":2,"seat":"a"}', '{"id":1,"ver":3,"seat":"b"}');

-- A value that is taken for good leaves its record waiting.
SELECT in_every_order('seats', '{"id":3,"ver":1,"seat":"A"}');
