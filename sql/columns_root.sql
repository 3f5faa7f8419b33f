\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- Names are matched under the root, while paths start at the record and can lead into arrays.
CREATE TABLE rooted (id int PRIMARY KEY, ver bigint, v text, first_sku text, note text DEFAULT 'local');
SELECT lww.create_sink('rooted', 'rooted', version_columns => '{ver}', root => 'value.data', exclude => '{note}',
	columns => '{"ver": "value.seq", "first_sku": "value.data.lines[0].sku"}');
SELECT in_every_order('rooted', '{"seq":1,"v":"outer","data":{"id":1,"v":"inner","lines":[{"sku":"A"},{"sku":"B"}],"note":"sent"}}',
	'{"seq":1,"data":{"id":2,"lines":[]}}', '{"seq":1,"data":"{\"id\":3}"}', '{"seq":1,"id":4}', '{"seq":1,"data":{"id":5,"lines":7}}');

-- An excluded column keeps what it was given here.
UPDATE rooted SET note = 'mine' WHERE id = 1;
SELECT lww.apply('rooted', '{"seq":2,"data":{"id":1,"v":"newer","note":"sent"}}');
SELECT * FROM rooted WHERE id = 1;
