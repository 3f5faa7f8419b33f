CREATE ROLE regress_lww_heir;
CALL new_sink('handed');
SELECT lww.apply('handed', '{"id":1,"ver":5,"deleted":true}');

-- The tombstones follow their table to its new owner, and go on working.
ALTER TABLE handed OWNER TO regress_lww_heir;
SELECT relowner::regrole FROM pg_class WHERE oid = 'lww.handed_tombstones'::regclass;
SELECT lww.apply('handed', '{"id":1,"ver":4}');

-- The sink is handed over by itself.
SET ROLE regress_lww_heir;
SELECT try('handed', '{"id":1,"ver":6}');
RESET ROLE;
SELECT lww.alter_sink('handed', owner => 'regress_lww_heir');
SET ROLE regress_lww_heir;
SELECT try('handed', '{"id":1,"ver":6}');
SELECT lww.drop_sink('handed');

-- Nothing is left to keep the role.
DROP TABLE handed;
RESET ROLE;
DROP ROLE regress_lww_heir;
