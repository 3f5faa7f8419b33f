-- decimal.handling.mode = precise: bytes in two's complement, with the scale in the schema.
SELECT value, stored_as('numeric', jsonb_build_object('type', 'bytes', 'name', 'org.apache.kafka.connect.data.Decimal',
													  'parameters', jsonb_build_object('scale', scale)), to_json(value))
FROM (VALUES ('MDk=', '2'), ('z8c=', '2'), ('AA==', '3'), ('AIA=', '0'), ('gA==', '0'), ('DA==', '-2'),
			 ('AQAAAAAAAAAA', '4'), ('/wAAAAAAAAAA', '0')) AS given (value, scale);

-- A column without a scale sends one with each value, which needs no schema.
SELECT stored_as('numeric', '{"type":"struct","name":"io.debezium.data.VariableScaleDecimal"}', '{"scale":3,"value":"MDk="}'),
	   stored_as('numeric', NULL, '{"scale":3,"value":"MDk="}') AS without_schema;

-- The converter's decimal.format = numeric; and an array.
SELECT stored_as('numeric', '{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}', '123.45');
SELECT stored_as('numeric[]', '{"type":"array","items":{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"1"}}}', '["MDk=",null]');

-- The modes string and double, which alone can send NaN and the infinities.
SELECT type, schema, value, stored_as(type, jsonb_build_object('type', schema), value::json) FROM (VALUES
	('numeric', 'string', '"1234"'), ('numeric', 'string', '"-0.10"'), ('numeric', 'string', '"NAN"'),
	('numeric', 'string', '"POSITIVE_INFINITY"'), ('numeric', 'string', '"NEGATIVE_INFINITY"'),
	('numeric', 'double', '1.5E10'), ('numeric', 'double', '"NaN"'), ('numeric', 'double', '"-Infinity"'),
	('float8', 'double', '"Infinity"'), ('real', 'float', '"NaN"')) AS given (type, schema, value);
