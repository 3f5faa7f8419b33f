-- The bytes fb ff 00 in each binary.handling.mode.  The last three are plain strings to the schema, so "as" must tell.
SELECT mode, stored_as('bytea', jsonb_build_object('type', schema), to_json(value), entry::jsonb) FROM (VALUES
	('bytes', 'bytes', '+/8A', '{}'), ('base64', 'string', '+/8A', '{"as":"base64"}'),
	('base64-url-safe', 'string', '-_8A', '{"as":"base64"}'), ('hex', 'string', 'fbff00', '{"as":"hex"}')
) AS given (mode, schema, value, entry);
SELECT stored_as('bytea', '{"type":"string"}', '"fbff00"') \g (format=unaligned)

-- Bits are little-endian, without their leading zeros; a single one is a boolean.
SELECT stored_as('bit(10)', '{"type":"bytes","name":"io.debezium.data.Bits","parameters":{"length":"10"}}', '"AQI="') AS ten,
	   stored_as('bit(10)', '{"type":"bytes","name":"io.debezium.data.Bits","parameters":{"length":"10"}}', '"BQ=="') AS short,
	   stored_as('varbit', '{"type":"bytes","name":"io.debezium.data.Bits","parameters":{"length":"2147483647"}}', '"BQ=="') AS varying,
	   stored_as('bit(1)', '{"type":"boolean"}', 'true') AS one;

-- Bits in fours look like base64 once they are decoded, and bits for a number look like decimal digits.
SELECT type, length, value,
	   stored_as(type, jsonb_build_object('name', 'io.debezium.data.Bits', 'parameters', jsonb_build_object('length', length)), to_json(value))
FROM (VALUES ('bit(8)', '8', 'BQ=='), ('varbit', '2147483647', 'Cg=='), ('int', '10', 'AQI='), ('int', '10', ''),
			 ('numeric', '64', '//////////8=')) AS given (type, length, value);
SELECT stored_as('bit(8)', NULL, '"BQ=="', '{"as":"bits"}') AS without_schema;
