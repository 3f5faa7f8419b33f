\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
CREATE TABLE province (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE province_away PARTITION OF province FOR VALUES FROM (0) TO (10);
SELECT lww.create_sink('province', 'province', envelope => 'debezium');
SELECT lww.apply('province', change('c', 1, '{"id":1}')), lww.apply('province', change('c', 3, '{"id":2}'));

-- The source is truncated while a partition is away.  Its older rows go when it is back.
ALTER TABLE province DETACH PARTITION province_away;
SELECT lww.apply('province', change('t', 2, NULL));
ALTER TABLE province ATTACH PARTITION province_away FOR VALUES FROM (0) TO (10);
SELECT id FROM province;
