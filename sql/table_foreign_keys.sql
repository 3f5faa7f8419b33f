\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CALL new_sink('mothers');
CREATE TABLE daughters (id int PRIMARY KEY, ver bigint, mother int REFERENCES mothers);
SELECT lww.create_sink('daughters', 'daughters', version_columns => '{ver}', on_error => 'stop', max_parked => 0);

-- A child without its parent waits.  It is not bad, so it stops nothing, and a newer record makes it stale.
SELECT in_every_order('daughters', '{"id":1,"ver":1,"mother":1}', '{"id":2,"ver":1}', '{"id":3,"ver":1,"mother":9}', '{"id":3,"ver":2}');
SELECT lww.apply('mothers', '{"id":1,"ver":1}');
SELECT * FROM lww.retry('daughters');

-- The parent's delete waits for the child to let go.
SELECT in_every_order('mothers', '{"id":1,"ver":2,"deleted":true}');
SELECT lww.apply('daughters', '{"id":1,"ver":2}');
SELECT * FROM lww.retry('mothers');

-- A deferred constraint is checked at once, so that the right record waits.  Then it is deferred again.
ALTER TABLE daughters ALTER CONSTRAINT daughters_mother_fkey DEFERRABLE INITIALLY DEFERRED;
BEGIN;
SELECT lww.apply('daughters', '{"id":4,"ver":1,"mother":4}');
INSERT INTO daughters VALUES (5, 1, 5);
INSERT INTO mothers VALUES (5), (4);
COMMIT;
SELECT * FROM lww.retry('daughters');
SELECT * FROM daughters ORDER BY id;
