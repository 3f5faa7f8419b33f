\pset format unaligned
\pset tuples_only on
-- A header is any bytes.  One that ends as a time does, with a Z, is still checked before it is stored or quoted.
CREATE TABLE stamped (id int PRIMARY KEY, ver int, as_text text, as_time timestamptz);
SELECT lww.create_sink('stamped', 'stamped', version_columns => '{ver}', columns =>
	'{"as_text": {"path": "header.a", "as": "epoch_ms"}, "as_time": {"path": "header.b", "as": "epoch_ms"}}');
SELECT * FROM lww.apply_batch('stamped', ARRAY[
	('{"id":1,"ver":1}', NULL, '{"a": "2024-02-01T09:30:00Z", "b": "2024-02-01T09:30:00Z"}', NULL, NULL, NULL, NULL),
	('{"id":2,"ver":1}', NULL, '{"a": {"base64": "/1o="}}', NULL, NULL, NULL, NULL),
	('{"id":3,"ver":1}', NULL, '{"b": {"base64": "/1o="}}', NULL, NULL, NULL, NULL)]::lww.record[]);
SELECT id, textsend(as_text) = '2024-02-01T09:30:00Z', as_time = '2024-02-01T09:30:00Z' FROM stamped ORDER BY id;
SELECT encode(textsend(reason), 'escape') FROM lww.parked WHERE sink = 'stamped' ORDER BY id;
