-- A column that is added has had no write in the rows that are there, so a late patch fills it.
CALL new_patch_sink('grown_patch', 'a text');
SELECT * FROM lww.apply_batch('grown_patch', records(
	'{"id":1,"ver":5,"a":"from 5"}', '{"id":2,"ver":3,"deleted":true}', '{"id":2,"ver":5,"a":"from 5"}', '{"id":3,"ver":5,"a":"from 5"}'));
ALTER TABLE grown_patch ADD tier text DEFAULT 'basic';
SELECT lww.apply('grown_patch', '{"id":1,"ver":2,"a":"from 2","tier":"from 2"}'), lww.apply('grown_patch', '{"id":1,"ver":1,"tier":"from 1"}');

-- A delete that came before the column still keeps out what is below it.
SELECT lww.apply('grown_patch', '{"id":2,"ver":2,"tier":"deleted"}');
SELECT * FROM grown_patch ORDER BY id;

-- A whole record writes it like any other, even with the default's value.
SELECT * FROM all_orders('SELECT ver, a, tier FROM grown_patch',
	'grown_patch {"id":?,"ver":6,"tier":"from 6"}', 'grown_patch {"id":?,"ver":7,"a":"from 7","tier":"basic"}',
	'grown_patch {"id":?,"ver":8,"a":"from 8"}');

-- That is remembered across a rename, and is not lost by an ADD that adds nothing.
ALTER TABLE grown_patch RENAME tier TO rank;
ALTER TABLE grown_patch ADD IF NOT EXISTS a text;
SELECT lww.apply('grown_patch', '{"id":3,"ver":1,"a":"from 1","tier":"from 1"}');
SELECT * FROM grown_patch WHERE id = 3;

-- A column that replaces one of its name is new too.
ALTER TABLE grown_patch DROP a, ADD a text;
SELECT lww.apply('grown_patch', '{"id":3,"ver":1,"a":"from 1"}');
SELECT * FROM grown_patch WHERE id = 3;

-- In mode "upsert" only the row's own record fills a new column, whatever its default has made meanwhile.
CALL new_sink('grown_whole');
SELECT lww.apply('grown_whole', '{"id":1,"ver":5,"seen":"2001-01-01"}');
ALTER TABLE grown_whole ADD seen date DEFAULT now();
SELECT lww.apply('grown_whole', '{"id":1,"ver":4,"seen":"2000-01-01"}'), lww.apply('grown_whole', '{"id":1,"ver":5,"seen":"2001-01-01"}');

-- The row's note, that it has a record's value there, follows a rename.
ALTER TABLE grown_whole RENAME seen TO noticed;
SELECT noticed = '2001-01-01' AS is_filled, lww.apply('grown_whole', '{"id":1,"ver":6}') FROM (TABLE grown_whole) before;
SELECT noticed > '2001-01-01' AS is_default FROM grown_whole;
