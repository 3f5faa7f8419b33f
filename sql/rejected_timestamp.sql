-- The relay leaves a number that cannot be a time in a header.  A column that reads the timestamp does not take it for null.
CREATE TABLE relayed (id int PRIMARY KEY, ver bigint, sent timestamptz);
SELECT lww.create_sink('relayed', 'relayed', version_columns => '{ver}', columns => '{"sent": "timestamp"}');
SELECT lww.apply('relayed', '{"id":1,"ver":1}', headers => '{"lww.timestamp": "1700000000000"}');

-- A record that has no time at all is another matter.
SELECT lww.apply('relayed', '{"id":1,"ver":1}');
TABLE relayed;
