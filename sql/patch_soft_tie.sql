-- Whole records that tie in a row that is marked as deleted also settle it column by column, in any order.
CREATE TABLE soft_tie (id int PRIMARY KEY, ver int, a text, b text, gone boolean);
SELECT lww.create_sink('soft_tie', 'soft_tie', version_columns => '{ver}', deleted_when => 'value.deleted',
					   mode => 'patch', soft_delete => 'gone');
SELECT * FROM lww.apply_batch('soft_tie', records(
	'{"id":1,"ver":1,"a":"x","b":"y"}', '{"id":1,"ver":1,"a":"y","b":"x"}', '{"id":1,"ver":2,"deleted":true}',
	'{"id":2,"ver":2,"deleted":true}', '{"id":2,"ver":1,"a":"x","b":"y"}', '{"id":2,"ver":1,"a":"y","b":"x"}'));
SELECT * FROM soft_tie ORDER BY id;
