-- Rows that another sink wrote have no version, and lose to any record.
CREATE TABLE taken_over (id int PRIMARY KEY, v text, big text NOT NULL);
INSERT INTO taken_over SELECT id, 'old', 'big ' || id FROM generate_series(1, 6) id;
SELECT lww.create_sink('taken_over', 'taken_over', envelope => 'debezium');
SELECT lww.apply('taken_over', change('r', 10, '{"id":1,"v":"snapshot","big":"snapshot"}'));
SELECT lww.apply('taken_over', change('d', 10, '{"id":2}'));

-- They still supply what a marker leaves out, until any record has it, however old.
SELECT lww.apply('taken_over', change('u', 10, '{"id":3,"v":"new","big":"__debezium_unavailable_value"}'));
SELECT lww.apply('taken_over', change('u', 10, '{"id":4,"v":"new","big":"__debezium_unavailable_value"}'));
SELECT lww.apply('taken_over', change('u', 1, '{"id":4,"v":"late","big":"late"}'));

-- Their values move with a key update.
SELECT leave('taken_over', 11, 5, 15), arrive('taken_over', 11, 5, 15);
SELECT * FROM taken_over ORDER BY id;
