-- A version column is given new values with USING.  Its tombstones cannot follow by themselves.
CREATE TABLE rescaled (id int PRIMARY KEY, ver int);
SELECT lww.create_sink('rescaled', 'rescaled', version_columns => '{ver}', deleted_when => 'value.deleted');
SELECT lww.apply('rescaled', '{"id":1,"ver":5,"deleted":true}');
ALTER TABLE rescaled ALTER ver TYPE bigint USING ver * 1000;

-- So the sink stops, rather than let an old record pass the tombstone.
SELECT try('rescaled', '{"id":1,"ver":4000}');
ALTER TABLE lww.rescaled_tombstones ALTER version_1 TYPE bigint USING version_1 * 1000;
SELECT try('rescaled', '{"id":1,"ver":4000}');
