\pset format unaligned
\pset tuples_only on
-- Without presence, a field that is absent from the wire is zero, and neither NULL nor the default.
SELECT proto('int DEFAULT 7', 'int32 v = 1;', ''), proto('text', 'string v = 1;', ''), proto('bool', 'bool v = 1;', ''),
	   proto('int[]', 'repeated int32 v = 1;', ''), proto('jsonb', 'map<string, int32> v = 1;', '');

-- With presence it is absent.
SELECT proto('int DEFAULT 7', 'optional int32 v = 1;', ''), proto('int', 'optional int32 v = 1;', '\x0800'),
	   proto('jsonb', 'M v = 1;', ''), proto('int', 'optional int32 v = 1;', '', 'proto2');

-- Numbers.
SELECT type, proto('numeric', type || ' v = 1;', value) FROM (VALUES
	('int32', '\x08ffffffffffffffffff01'::bytea), ('uint64', '\x08ffffffffffffffffff01'), ('sint32', '\x0803'), ('sint64', '\x0804'),
	('fixed32', '\x0dffffffff'), ('sfixed32', '\x0dffffffff'), ('sfixed64', '\x09feffffffffffffff'),
	('float', '\x0d0000c03f'), ('double', '\x09000000000000f8bf')) v(type, value);

-- Enums are their names; the first, if a number has several.  A number that has none stays one.
SELECT proto('text[]', 'enum E { option allow_alias = true; A = 0; B = 1; C = 1; } repeated E v = 1;', '\x0a03000109');

-- Packed and unpacked elements mix, and other fields and unknown ones may lie between.
SELECT proto('int[]', 'repeated int32 v = 1; int32 w = 2;', '\x080110050a02020318071b08011c0804');

-- The last value counts, messages merge, and a member of a oneof displaces the others.
SELECT proto('int', 'int32 v = 1;', '\x08010802');
SELECT proto('jsonb', 'message P { int32 a = 1; int32 b = 2; } P v = 1;', '\x0a0208010a021002');
SELECT proto('jsonb', 'message P { oneof o { int32 a = 1; string b = 2; } } P v = 1;', '\x0a050801120178');

-- A map is sorted, and its last entry for a key counts.
SELECT proto('text', 'map<int32, string> v = 1;', '\x0a0508021201620a0208010a050802120163');

-- A group of proto2.
SELECT proto('jsonb', 'repeated group V = 1 { optional int32 a = 2; }', '\x0b10010c0b0c', 'proto2');

-- Well-known types need no import.  Nanoseconds are rounded only by the column.
SELECT proto('timestamptz', 'google.protobuf.Timestamp v = 1;', '\x0a0808011080cab5ee01'),
	   proto('numeric', 'google.protobuf.Timestamp v = 1;', '\x0a0d08ffffffffffffffffff011001'),
	   proto('interval', 'google.protobuf.Duration v = 1;', '\x0a02085a');
SELECT proto('int', 'google.protobuf.Int32Value v = 1;', '\x0a00'), proto('int', 'google.protobuf.Int32Value v = 1;', '');
SELECT proto('jsonb', 'google.protobuf.Struct v = 1;', '\x0a140a070a0161120208000a090a016212043202' || '\x0a00'::bytea);
SELECT proto('date', 'google.type.Date v = 1;', '\x0a0708e80f1002181d'), proto('time', 'google.type.TimeOfDay v = 1;', '\x0a040809101e'),
	   proto('numeric', 'confluent.type.Decimal v = 1;', '\x0a060a02fb2e1802');

-- A date may lack its year or its day.  Only a column that needs them refuses it.
SELECT proto('int', 'int32 v = 1; google.type.Date unmapped = 2;', '\x08071200'), proto('text', 'google.type.Date v = 1;', '\x0a041002181d');
SELECT proto('date', 'google.type.Date v = 1;', value) FROM unnest('{\\x0a041002181d,\\x0a0508e80f1002}'::bytea[]) value;
