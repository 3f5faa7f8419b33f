-- A row is inserted and deleted, and then its insert is sent again.
CALL new_sink('undead');
SELECT lww.apply('undead', '{"id":1,"ver":1,"v":"alive"}');
SELECT lww.apply('undead', '{"id":1,"ver":2,"deleted":true}');
SELECT lww.apply('undead', '{"id":1,"ver":1,"v":"alive"}');

-- The tombstone keeps it out.
TABLE undead;
SELECT key, version, deleted_at <= now() AS dated FROM lww.tombstones('undead');

-- A second sink on the table shares its tombstones.
SELECT lww.create_sink('undead too', 'undead', version_columns => '{ver}');
SELECT lww.apply('undead too', '{"id":1,"ver":1,"v":"alive"}');

-- They stay when that one is forced out, since the table has another.
SELECT lww.drop_sink('undead', force => true);
SELECT count(*) FROM lww.tombstones('undead too');
SELECT lww.drop_sink('undead too', force => true);
SELECT to_regclass('lww.undead_tombstones');
