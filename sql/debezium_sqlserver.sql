-- From SQL Server the version is: epoch, three parts each of the commit's and the change's LSN, a serial number.
CALL new_debezium_sink('from_mssql');

-- A snapshot has only the commit's.
SELECT lww.apply('from_mssql', envelope('r', '{"connector":"sqlserver","commit_lsn":"00000027:00000758:0005","change_lsn":null,"event_serial_no":null}', '{"id":1,"v":"snapshot"}'));
TABLE from_mssql;

-- The order is that of the commits, whenever the changes were made.
SELECT lww.apply('from_mssql', envelope('u', '{"connector":"sqlserver","commit_lsn":"00000027:00000ac0:000a","change_lsn":"00000027:00000100:0002","event_serial_no":2}', '{"id":1,"v":"committed last"}'));
SELECT lww.apply('from_mssql', envelope('d', '{"connector":"sqlserver","commit_lsn":"00000027:00000ac0:0009","change_lsn":"00000027:00000ac0:0008","event_serial_no":1}', '{"id":1}'));

-- Flattened, in fields and in headers.
SELECT lww.apply('from_mssql', '{"id":2,"v":"fields","__deleted":"false","__commit_lsn":"ffffffff:00000001:0002","__change_lsn":"ffffffff:00000001:0001","__event_serial_no":1}');
SELECT lww.apply('from_mssql', '{"id":3,"v":"headers"}', headers => '{"__op":"r","__source_commit_lsn":"00000010:00000020:0030"}');
SELECT * FROM from_mssql ORDER BY id;
