\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- Rows are written as the table's owner, whom policies bind if they are forced.
CREATE ROLE regress_lww_tenant;
GRANT CREATE ON SCHEMA public TO regress_lww_tenant;
SET ROLE regress_lww_tenant;
CALL new_sink('policed');
CREATE POLICY ours ON policed USING (true) WITH CHECK (v = 'ours');
ALTER TABLE policed ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT in_every_order('policed', '{"id":1,"ver":1,"v":"ours"}', '{"id":1,"ver":2,"v":"theirs"}', '{"id":2,"ver":1,"v":"theirs"}');

-- A row that a policy hides or protects is never reported as written.
ALTER POLICY ours ON policed USING (id <> 1);
SELECT try('policed', '{"id":1,"ver":3,"v":"ours"}');
SELECT try('policed', '{"id":1,"ver":4,"deleted":true}');
ALTER TABLE policed NO FORCE ROW LEVEL SECURITY;
SELECT * FROM policed;
SELECT * FROM lww.retry('policed');

SELECT lww.drop_sink('policed');
RESET ROLE;
DROP OWNED BY regress_lww_tenant;
DROP ROLE regress_lww_tenant;
