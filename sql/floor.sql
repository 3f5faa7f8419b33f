-- A table is taken over from a sink that kept no tombstones.
CALL new_sink('floored');
INSERT INTO floored VALUES (1, NULL, 'no version'), (2, 5, 'below'), (3, 10, 'at'), (4, 11, 'above');
SELECT lww.set_floor('floored', '{"ver":10}');

-- Nothing at or below the floor counts, be it an insert, an update or a delete.
SELECT * FROM lww.apply_batch('floored', records(
	'{"id":9,"ver":10}', '{"id":1,"ver":3}', '{"id":2,"ver":6}', '{"id":3,"ver":10,"deleted":true}'));
SELECT lww.apply('floored', '{"id":9,"ver":11,"v":"new"}');
SELECT * FROM floored ORDER BY id;

-- delete_rows also clears the rows at or below it, and those without a version.  They need no tombstones.
SELECT lww.set_floor('floored', '10', delete_rows => true);
SELECT * FROM floored ORDER BY id;
SELECT count(*) AS tombstones FROM lww.tombstones('floored');
SELECT lww.apply('floored', '{"id":3,"ver":10}');

-- A floor only rises, unless it is removed first.
SELECT lww.set_floor('floored', '4');
SELECT floor FROM lww.sinks WHERE name = 'floored';
SELECT lww.set_floor('floored', NULL);
SELECT lww.apply('floored', '{"id":3,"ver":10}');

-- A version that is not one is refused.
SELECT lww.set_floor('floored', NULL, delete_rows => true);
SELECT lww.set_floor('floored', '{"version":10}');
SELECT lww.set_floor('floored', '"ten"');

-- Several columns compare in their order, and can be given as an object or an array.
CREATE TABLE terms (id int PRIMARY KEY, term int, step text);
SELECT lww.create_sink('terms', 'terms', version_columns => '{term,step}');
INSERT INTO terms VALUES (1, 1, 'z'), (2, 2, 'a'), (3, 2, 'm'), (4, 2, 'n'), (5, 3, 'a'), (6, 9, NULL);
SELECT lww.set_floor('terms', '[2]');
SELECT lww.set_floor('terms', '[2,"m",0]');
SELECT lww.set_floor('terms', '[2,"m"]', delete_rows => true);
SELECT * FROM terms ORDER BY id;

-- The floor would mean nothing for another version.
SELECT lww.alter_sink('terms', version_columns => '{term}');
