-- Sinks of a partition and of its parent would write the same rows, with tombstones and locks of their own.
CREATE TABLE whole (id int PRIMARY KEY, ver bigint, v text) PARTITION BY RANGE (id);
CREATE TABLE half PARTITION OF whole FOR VALUES FROM (0) TO (20) PARTITION BY RANGE (id);
CREATE TABLE first_quarter PARTITION OF half FOR VALUES FROM (0) TO (10);
CREATE TABLE second_quarter PARTITION OF half FOR VALUES FROM (10) TO (20);
SELECT lww.create_sink('whole', 'whole', version_columns => '{ver}');
SELECT lww.create_sink('quarter', 'first_quarter', version_columns => '{ver}');

-- A table that is attached with its sink stops both, until it is detached.
CALL new_sink('latecomer');
ALTER TABLE whole ATTACH PARTITION latecomer FOR VALUES FROM (20) TO (30);
SELECT try('whole', '{"id":20,"ver":1}') UNION ALL SELECT try('latecomer', '{"id":20,"ver":1}');
ALTER TABLE whole DETACH PARTITION latecomer;
SELECT try('whole', '{"id":1,"ver":1}') UNION ALL SELECT try('latecomer', '{"id":20,"ver":1}');

-- It is refused the other way round too, while siblings share nothing.
SELECT lww.drop_sink('whole');
SELECT lww.create_sink('quarter', 'first_quarter', version_columns => '{ver}', deleted_when => 'value.deleted');
SELECT lww.create_sink('sibling', 'second_quarter', version_columns => '{ver}');
SELECT lww.create_sink('whole', 'whole', version_columns => '{ver}');

-- A sink can move from a partition to its parent.
SELECT lww.drop_sink('sibling'), lww.apply('quarter', '{"id":1,"ver":2,"deleted":true}');
SELECT lww.alter_sink('quarter', target => 'whole');
SELECT lww.apply('quarter', '{"id":1,"ver":1}');

-- Plain inheritance shares rows as well.
CREATE TABLE offspring (PRIMARY KEY (id)) INHERITS (latecomer);
SELECT lww.create_sink('offspring', 'offspring', version_columns => '{ver}');
