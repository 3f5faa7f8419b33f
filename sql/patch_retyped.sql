-- A patch that waits aside gets the conversion that the table's rows get, in the session's time zone.
CALL new_patch_sink('retyped_patch', 'name text NOT NULL, price int, ratio numeric, seen timestamp');
SELECT * FROM lww.apply_batch('retyped_patch', records(
	'{"id":1,"ver":1,"name":"in","price":250,"ratio":1.5,"seen":"2024-01-01T12:00:00"}',
	'{"id":2,"ver":2,"price":250,"ratio":1.5,"seen":"2024-01-01T12:00:00"}', '{"id":3,"ver":2,"price":null}'));
SET TimeZone = 'Asia/Tokyo';
ALTER TABLE retyped_patch ALTER price TYPE numeric(9,2) USING coalesce(price, 0) / 100.0, ALTER ratio TYPE int, ALTER seen TYPE timestamptz;
SET TimeZone = 'UTC';

-- A conversion that fails for such a value is refused, and so is one that needs the rest of its row.
ALTER TABLE retyped_patch ALTER price TYPE numeric USING 1 / price;
ALTER TABLE retyped_patch ALTER price TYPE numeric USING price * ratio;
SELECT * FROM lww.apply_batch('retyped_patch', records('{"id":2,"ver":1,"name":"waited"}', '{"id":3,"ver":1,"name":"waited"}'));
SELECT * FROM retyped_patch ORDER BY id;

-- With nothing aside, any will do.
ALTER TABLE retyped_patch ALTER price TYPE numeric USING price * ratio;

-- The values that a key update has put aside follow too.
CALL new_debezium_sink('retyped_move', 'big text');
SELECT lww.apply('retyped_move', change('c', 1, '{"id":1,"big":"a,b"}')), leave('retyped_move', 2, 1, 2);
ALTER TABLE retyped_move ALTER big TYPE varchar USING upper(big);
SELECT arrive('retyped_move', 2, 1, 2);
SELECT id, big FROM retyped_move;

-- A renamed enum value is followed in keys, values, arrays, domains, versions and the floor.
CREATE TYPE stage AS ENUM ('new', 'newer', 'open', 'done');
CREATE DOMAIN known_stage AS stage;
CREATE TABLE staged (kind stage PRIMARY KEY, ver stage, name text NOT NULL, now known_stage, past known_stage[], note text);
SELECT lww.create_sink('staged', 'staged', version_columns => '{ver}', mode => 'patch');
SELECT lww.set_floor('staged', '"new"');
SELECT lww.apply('staged', '{"kind":"open","ver":"open","now":"open","past":["new",null,"newer","open"],"note":"open"}');
ALTER TYPE stage RENAME VALUE 'open' TO 'in "work"';
ALTER TYPE stage RENAME VALUE 'new' TO 'open';
ALTER TYPE stage RENAME VALUE 'in "work"' TO 'at, "work"';
SELECT lww.apply('staged', '{"kind":"at, \"work\"","ver":"open","name":"at the floor"}'),
	   lww.apply('staged', '{"kind":"at, \"work\"","ver":"newer","name":"waited","note":"older"}');
TABLE staged;

-- Within a composite value it is refused while that waits, and so is a change of attributes.
CREATE TYPE staging AS (stage stage, n int);
CALL new_patch_sink('staged_within', 'name text NOT NULL, s staging');
SELECT lww.apply('staged_within', '{"id":1,"ver":1,"s":{"stage":"done","n":1}}');
ALTER TYPE stage RENAME VALUE 'newer' TO 'recent';
ALTER TYPE stage RENAME VALUE 'done' TO 'closed';
ALTER TYPE staging ADD ATTRIBUTE note text;
SELECT lww.apply('staged_within', '{"id":1,"ver":1,"name":"waited"}');
ALTER TYPE stage RENAME VALUE 'done' TO 'closed';
ALTER TYPE staging ADD ATTRIBUTE note text;
TABLE staged_within;
