-- A record that cannot be ordered is bad, and its reason says what to change.
CALL new_debezium_sink('unplaced');
SELECT * FROM lww.apply_batch('unplaced', records(
	'{"id":1,"v":"no envelope"}',
	'{"id":1,"__op":"c","__source_sequence":"[\"1\",\"1\"]"}',
	'{"id":1,"__deleted":"false","__op":"c","__lsn":5}',
	'{"id":1,"__deleted":"false","__source_sequence":"[null,\"1\"]"}',
	envelope('c', '{"connector":"postgresql","lsn":5}', '{"id":1}'),
	envelope('c', '{"connector":"mongodb","ord":5}', '{"id":1}')));
SELECT kind, replace(reason, '. ', E'.\n') AS reason FROM lww.parked WHERE sink = 'unplaced' ORDER BY id \g (format=unaligned)

-- So is one with only a part of a position, or with something else in its place.
SELECT try('unplaced', envelope(op, source::jsonb, '{"id":1}')) FROM (VALUES
	('c', '{"connector":"postgresql","sequence":"[null,null]"}'),
	('c', '{"connector":"postgresql","sequence":"5"}'),
	('c', '{"connector":"mysql","file":"bin.000001","pos":4}'),
	('c', '{"connector":"mysql","file":"bin","pos":4,"row":0}'),
	('c', '{"connector":"sqlserver","commit_lsn":"27:758:5"}'),
	('r', '{"connector":"sqlserver","commit_lsn":"27:758"}'),
	('c', '{"connector":"oracle","scn":"5"}'),
	('x', '{"connector":"postgresql","sequence":"[null,\"1\"]"}')) AS given (op, source);
TABLE unplaced;

-- Another connector serves if its rows have a version of their own.
CREATE TABLE other_connector (id int PRIMARY KEY, ver int);
SELECT lww.create_sink('other_connector', 'other_connector', envelope => 'debezium', version_columns => '{ver}');
SELECT lww.apply('other_connector', envelope('c', '{"connector":"db2"}', '{"id":1,"ver":7}'));
TABLE other_connector;
