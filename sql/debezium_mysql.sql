-- From MySQL and MariaDB the version is: epoch, the binlog's number, the event's position, the row in it.
CALL new_debezium_sink('from_mysql');
SELECT lww.apply('from_mysql', envelope('r', '{"connector":"mysql","file":"bin.999999","pos":157,"row":0}', '{"id":1,"v":"snapshot"}'));

-- The number outgrows six digits, where its text would sort lower.
SELECT lww.apply('from_mysql', envelope('u', '{"connector":"mysql","file":"bin.1000000","pos":4,"row":1}', '{"id":1,"v":"second row"}'));
SELECT lww.apply('from_mysql', envelope('d', '{"connector":"mysql","file":"bin.1000000","pos":4,"row":0}', '{"id":1}'));
SELECT lww.apply('from_mysql', envelope('c', '{"connector":"mariadb","file":"db2-bin.000007","pos":80,"row":0}', '{"id":2,"v":"MariaDB"}'));

-- Flattened, the fields may be added with or without "source.", or as headers.
SELECT lww.apply('from_mysql', '{"id":3,"v":"fields","__deleted":"false","__file":"bin.000008","__pos":90,"__source_row":2}');
SELECT lww.apply('from_mysql', '{"id":4,"v":"headers"}', headers => '{"__op":"c","__source_file":"bin.000009","__source_pos":"95","__source_row":"3"}');
SELECT * FROM from_mysql ORDER BY id;
