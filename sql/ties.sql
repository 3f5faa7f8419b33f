-- At equal versions a delete wins, whichever comes first.
CALL new_sink('tied');
SELECT lww.apply('tied', '{"id":1,"ver":5,"v":"a"}'), lww.apply('tied', '{"id":1,"ver":5,"deleted":true}');
SELECT lww.apply('tied', '{"id":2,"ver":5,"deleted":true}'), lww.apply('tied', '{"id":2,"ver":5,"v":"a"}');

-- Of two upserts the same one wins, whichever comes first.
SELECT lww.apply('tied', '{"id":3,"ver":5,"v":"a"}'), lww.apply('tied', '{"id":3,"ver":5,"v":"b"}');
SELECT lww.apply('tied', '{"id":4,"ver":5,"v":"b"}'), lww.apply('tied', '{"id":4,"ver":5,"v":"a"}');
SELECT * FROM tied ORDER BY id;

-- NULL is lowest, so a replay fills a column that was added later.  Its type needs no order.
ALTER TABLE tied ADD extra json;
SELECT lww.apply('tied', '{"id":3,"ver":5,"v":"b","extra":{"new": 1}}');
SELECT lww.apply('tied', '{"id":3,"ver":5,"v":"b"}');
SELECT * FROM tied WHERE id = 3;

-- Values that are equal but look different are a tie as well.
CREATE TABLE amounts (id int PRIMARY KEY, ver int, amount numeric);
SELECT lww.create_sink('amounts', 'amounts', version_columns => '{ver}');
SELECT * FROM lww.apply_batch('amounts', records(
	'{"id":1,"ver":1,"amount":1.0}', '{"id":1,"ver":1,"amount":1.00}',
	'{"id":2,"ver":1,"amount":1.00}', '{"id":2,"ver":1,"amount":1.0}'));
SELECT count(DISTINCT amount::text) AS spellings FROM amounts;
