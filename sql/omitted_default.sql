-- A default that is not constant fills a column that no record has, once.  That needs nothing kept aside.
CREATE TABLE self_filled (id int PRIMARY KEY, ver int, v text, made serial, given serial);
SELECT lww.create_sink('self_filled', 'self_filled', version_columns => '{ver}', deleted_when => 'value.deleted');
SELECT lww.apply('self_filled', format('{"id":0,"ver":%s,"v":"x","given":-%1$s}', ver)) FROM unnest('{1,2,2,1,3}'::int[]) ver;
SELECT *, (SELECT count(*) FROM lww.self_filled_tombstones) AS aside FROM self_filled;

-- Where only some records have it, the greatest decides: its value, or else one that the default has made.
\set result 'SELECT ver, least(made, 0), least(given, 0) FROM self_filled'
SELECT * FROM all_orders(:'result',
	'self_filled {"id":?,"ver":1}', 'self_filled {"id":?,"ver":2,"made":-2,"given":-2}', 'self_filled {"id":?,"ver":3}');
SELECT * FROM all_orders(:'result',
	'self_filled {"id":?,"ver":1,"made":-1,"given":-1}', 'self_filled {"id":?,"ver":2}', 'self_filled {"id":?,"ver":3,"made":-3,"given":-3}');

-- In a tie the record that has it wins.
SELECT * FROM all_orders(:'result', 'self_filled {"id":?,"ver":1}', 'self_filled {"id":?,"ver":1,"made":-1,"given":-1}');

-- A row that is not as the table's others are keeps its made value too, and a repeat changes nothing.
SELECT lww.apply('self_filled', '{"id":0,"ver":4,"made":-4}');
CREATE TABLE self_filled_before AS TABLE self_filled;
SELECT lww.apply('self_filled', '{"id":0,"ver":4,"made":-4}'), lww.apply('self_filled', '{"id":0,"ver":5,"made":-5}');
SELECT s.made, s.given > 0 AS is_made, s.given = b.given AS is_kept FROM self_filled s JOIN self_filled_before b USING (id);

-- Its note goes when it is as they are again, or is deleted.
SELECT lww.apply('self_filled', '{"id":0,"ver":6,"given":-6}'), lww.apply('self_filled', '{"id":1,"ver":1}'),
	   lww.apply('self_filled', '{"id":1,"ver":2,"deleted":true}');
SELECT key_1, version_1, partial FROM lww.self_filled_tombstones;

-- So it is with a row that Debezium has patched, and under a truncate.
CALL new_debezium_sink('self_filled_cdc', 'big text, made serial');
SELECT * FROM all_orders('SELECT big, least(made, 0) FROM self_filled_cdc',
	'self_filled_cdc ' || replace(change('c', 2, '{"id":"?","big":"x","made":-2}'), '"?"', '?'),
	'self_filled_cdc ' || replace(change('u', 3, '{"id":"?","big":"__debezium_unavailable_value"}'), '"?"', '?'),
	'self_filled_cdc ' || replace(change('u', 4, '{"id":"?","big":"__debezium_unavailable_value"}'), '"?"', '?'),
	'self_filled_cdc ' || change('t', 1, NULL));

-- A made value that a cascade has taken comes back as one, and so lasts through updates.
CALL new_sink('self_filled_parent');
CREATE TABLE self_filled_child (id int PRIMARY KEY, ver int, parent int REFERENCES self_filled_parent ON DELETE CASCADE, made serial);
SET client_min_messages = warning;
SELECT lww.create_sink('self_filled_child', 'self_filled_child', version_columns => '{ver}');
SELECT lww.apply('self_filled_parent', '{"id":1,"ver":1}'), lww.apply('self_filled_child', '{"id":1,"ver":1,"parent":1}'),
	   lww.apply('self_filled_parent', '{"id":1,"ver":2,"deleted":true}'), lww.apply('self_filled_parent', '{"id":1,"ver":3}');
SELECT * FROM lww.retry('self_filled_child');
SELECT made AS made_before FROM self_filled_child \gset
SELECT lww.apply('self_filled_child', '{"id":1,"ver":1,"parent":1}'), lww.apply('self_filled_child', '{"id":1,"ver":2,"parent":1}');
SELECT made = :made_before AS is_kept FROM self_filled_child;
