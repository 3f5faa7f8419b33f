-- The logical types that are neither numbers, times nor bytes.
CREATE TYPE debezium_mood AS ENUM ('sad', 'glad');
SELECT name, type, stored_as(type, jsonb_build_object('name', 'io.debezium.data.' || name), value::json) FROM (VALUES
	('Json', 'jsonb', '"{\"a\": [1, null]}"'), ('Json', 'json', '"\"a string\""'), ('Json', 'text', '"[1,  2]"'),
	('Uuid', 'uuid', '"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"'),
	('Enum', 'debezium_mood', '"glad"'), ('EnumSet', 'text', '"a,b"'), ('Ltree', 'text', '"a.b"'),
	('Tsvector', 'tsvector', '"''cat'':3 ''fat'':2"'),
	('geometry.Point', 'point', '{"x":1.5,"y":-2.0,"wkb":"AQE=","srid":null}'),
	('geometry.Geometry', 'text', '{"wkb":"AQE=","srid":4326}'), ('geometry.Geography', 'bytea', '{"wkb":"AQE=","srid":4326}'),
	('DoubleVector', 'float8[]', '[1.5,2.0]'), ('SparseVector', 'text', '{"dimensions":5,"vector":[[1,1.5],[4,2.0]]}')
) AS given (name, type, value);
