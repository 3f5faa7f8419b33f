-- The sinks that are fuzzed, and their seeds.  The driver finds every sink by itself, so a new
-- one needs only a table, lww.create_sink and a seed or two.

CREATE TABLE seeds (input bytea);

-- A seed must be a good record, or the fuzzer would start outside the code that it is meant for.
CREATE PROCEDURE seed_bytes(sink text, value bytea, key bytea DEFAULT NULL, header text DEFAULT NULL)
BEGIN ATOMIC
	SELECT lww.apply(sink, value, key, jsonb_build_object('h', header), 'fuzz', 1, 2, '2000-01-01Z');
	INSERT INTO seeds VALUES (convert_to(sink || E'\n', 'UTF8') || coalesce(key, '')
		|| convert_to(E'\n' || coalesce(header, ''), 'UTF8') || coalesce('\x0a' || value, ''));
END;

CREATE PROCEDURE seed(sink text, value text, key text DEFAULT NULL, header text DEFAULT NULL)
LANGUAGE sql AS $$ CALL seed_bytes(sink, convert_to(value, 'UTF8'), convert_to(key, 'UTF8'), header) $$;

-- A table of these columns whose key and version are the record's place, so that all of the
-- value is free to change.
CREATE PROCEDURE sink_of(name text, columns text, paths jsonb DEFAULT '{}') LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('CREATE TABLE %I (id int PRIMARY KEY, ver bigint, %s)', name, columns);
	PERFORM lww.create_sink(name, name::regclass, version_columns => '{ver}',
							columns => '{"id": "partition", "ver": "offset"}' || paths);
END
$$;

CALL sink_of('numbers', 'a int2, b int4, c int8, d numeric, e numeric(6, 2), f float4, g float8, m money, o oid, t boolean');
CALL seed('numbers', '{"a":-32768,"b":"12","c":9223372036854775807,"t":true}');
CALL seed('numbers', '{"a":1.0,"b":1e3,"c":"-4.20e1"}');
CALL seed('numbers', '{"d":1.5e-20,"e":"1234.567","f":"NaN","g":-0.0,"m":12.34,"o":7}');
CALL seed('numbers', '{"m":"$1,000.50","t":"false"}');

CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN short AS text CHECK (length(VALUE) < 5);
CALL sink_of('texts', 'a text, b varchar(4), c char(2), n name, q "char", y bytea, j json, k jsonb, u uuid, e mood, s short, i inet, v varbit, l pg_lsn');
CALL seed('texts', '{"a":"é\n\ud83d\ude00","b":12,"c":"x","n":"name","q":"q","y":"\\x00ff"}');
CALL seed('texts', '{"a":{"x":[1,null]},"j":[{"a":"\"b"},1e5],"k":"text"}');
CALL seed('texts', '{"u":"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11","e":"sad","s":"abc","i":"::1","v":"101","l":"1/A"}');

CALL sink_of('times', 'd date, t time, z timetz, s timestamp(3), a timestamptz, i interval, r tstzrange, m datemultirange');
CALL seed('times', '{"d":"2024-02-29","t":"23:59:59.999999","z":"01:02:03+05:30"}');
CALL seed('times', '{"s":"2024-01-02 03:04:05.678","a":"2024-01-02T03:04:05.123456789Z"}');
CALL seed('times', '{"i":"P1Y2M3DT4H5M6S","a":"infinity"}');
CALL seed('times', '{"r":"[2024-01-01,2025-01-01)","m":"{[2024-01-01,2024-02-01)}"}');

CREATE TYPE pair AS (n int, tags text[], at timestamptz);
CREATE TYPE nest AS (p pair, ps pair[], s short);
CALL sink_of('containers', 'a int[], t varchar(3)[], j jsonb[], d date[], s short[], p pair, n nest');
CALL seed('containers', '{"a":[[1,2],[3,null]],"t":["a",null],"j":[[1],{"a":2}],"d":[]}');
CALL seed('containers', '{"a":"{1,2}","s":["ab"],"p":"(1,{x},)"}');
CALL seed('containers', '{"n":{"p":{"n":1,"tags":["x"]},"ps":[{"at":"2024-01-01T00:00:00Z"},null],"s":"a"}}');

CALL sink_of('paths', 'user_name text, deep int, first int, k text, kid bigint, raw bytea, h text, hn numeric, at timestamptz, ms bigint',
			 '{"deep": "value.a.\"b.c\".d", "first": ["value.x", "value.y.z"], "k": "key", "kid": "key.id",
			   "raw": "header.h", "h": "header.h", "hn": "value.a.n", "at": "timestamp", "ms": "timestamp"}');
CALL seed('paths', '{"userName":"a","a":{"b.c":{"d":1},"n":2},"x":null,"y":{"z":3}}', '{"id":7}', 'text');
CALL seed('paths', '{"USER_NAME":"a","\u0078":1}');

CREATE TABLE keyed (id bigint, region text, ver numeric, v text DEFAULT 'none', PRIMARY KEY (id, region));
SELECT lww.create_sink('keyed', 'keyed', version_columns => '{ver}', columns => '{"ver": ["value.ver", "header.h"]}',
					   deleted_when => $$value.op IN ('d', 1.5, true) AND value.gone AND value.at IS NULL$$);
CALL seed('keyed', '{"id":1,"region":"eu","ver":1,"op":"u"}');
CALL seed('keyed', '{"ver":2,"op":1.50,"gone":"true"}', '{"id":1,"region":"eu"}');
CALL seed('keyed', NULL, '{"id":1,"region":"eu"}', '3');

CREATE TABLE bare (id int PRIMARY KEY, ver timestamptz, doc jsonb);
SELECT lww.create_sink('bare', 'bare', version_columns => '{ver}',
					   columns => '{"id": "key", "ver": ["header.h", "timestamp"], "doc": "value"}');
CALL seed('bare', '[1,"a",{"b":[true,null]}]', '42', '2024-01-01 00:00:00+01');
CALL seed('bare', '-1.5e3', '"42"');

CALL sink_of('encodings', 'd date, s timestamptz, ms text, us timestamp, ns timestamptz, t time, i interval, b bytea, h bytea, n numeric, v varbit, j int[], z text, e text',
			 '{"d": {"as": "epoch_days"}, "s": {"as": "epoch_s"}, "ms": {"as": "epoch_ms"}, "us": {"as": "epoch_us"},
			   "ns": {"as": "epoch_ns"}, "t": {"as": "milliseconds"}, "i": {"as": "nanoseconds"}, "b": {"as": "base64"},
			   "h": {"as": "hex"}, "n": {"as": "decimal", "scale": 2}, "v": {"as": "bits"}, "j": {"as": "json"},
			   "z": {"strip_nul": true}, "e": {"expr": "lower($1)"}}');
CALL seed('encodings', '{"d":19000,"s":1700000000.5,"ms":1700000000000,"us":-1,"ns":1700000000000000001}');
CALL seed('encodings', '{"t":3600000,"i":-90000000000,"z":"a\u0000b","e":"ABC"}');
CALL seed('encodings', '{"b":"AP8-_w==","h":"0x00ff","n":"/wECAwQFBgcICQ==","v":"BQE=","j":"[1,2]"}');
CALL seed('encodings', '{"n":{"scale":3,"value":"MDk="}}');

-- Each logical type of Kafka Connect, read as text and as its natural type.
CALL sink_of('connect', 'txt text, doc jsonb, num numeric, at timestamptz, day date, span interval, bits varbit, raw bytea, place point, list numeric[], p pair');
DO $$
DECLARE
	field record;
BEGIN
	FOR field IN
		SELECT * FROM (VALUES
			('num', '"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}', '"MDk="'),
			('num', '"type":"struct","name":"io.debezium.data.VariableScaleDecimal"', '{"scale":1,"value":"MDk="}'),
			('at', '"type":"int64","name":"io.debezium.time.MicroTimestamp"', '1700000000000000'),
			('day', '"type":"int32","name":"io.debezium.time.Date"', '19000'),
			('span', '"type":"int64","name":"io.debezium.time.NanoDuration"', '1000000'),
			('bits', '"type":"bytes","name":"io.debezium.data.Bits","parameters":{"length":"9"}', '"BQE="'),
			('doc', '"type":"string","name":"io.debezium.data.Json"', '"{\"a\":1}"'),
			('doc', '"type":"struct","name":"io.debezium.data.SparseVector"', '{"dimensions":3,"vector":[[1,2.5]]}'),
			('place', '"type":"struct","name":"io.debezium.data.geometry.Point"', '{"x":1,"y":2,"wkb":"AQE=","srid":4326}'),
			('raw', '"type":"bytes"', '"YWJj"'),
			('list', '"type":"array","items":{"type":"double"}', '[1.5,null]'),
			('p', '"type":"struct","fields":[{"field":"at","type":"int64","name":"io.debezium.time.Timestamp"}]', '{"at":1}')
		) t(natural_column, schema, payload), unnest(ARRAY[natural_column, 'txt']) name
	LOOP
		CALL seed('connect', format('{"schema":{"type":"struct","fields":[{%s,"field":"%s"}]},"payload":{"%2$s":%s}}',
									field.schema, field.name, field.payload));
	END LOOP;
END
$$;

CREATE TABLE int_keyed (id bigint PRIMARY KEY, ver bigint, v text);
SELECT lww.create_sink('int_keyed', 'int_keyed', version_columns => '{ver}', key_format => 'int', root => 'value.row',
					   only_when => $$header.h <> 'skip'$$);
CALL seed_bytes('int_keyed', '{"row":{"ver":1,"v":"a"}}', '\xff00000000000001', 'take');

-- Debezium's envelopes: each connector's position, each operation, markers, and flattened records.
CREATE TABLE changes (id int PRIMARY KEY, v text, n numeric, j jsonb, a int[], b bytea);
SELECT lww.create_sink('changes', 'changes', envelope => 'debezium');
SELECT lww.new_epoch('changes', '2024-01-01Z');
CALL seed('changes', '{"op":"r","after":{"id":1,"n":"1.5","j":"{}"},"source":{"sequence":"[null,\"7\"]","ts_ms":1}}');
CALL seed('changes', '{"op":"d","before":null,"source":{"connector":"mysql","file":"bin.000003","pos":4,"row":0,"ts_ms":1}}', '{"id":1}');
CALL seed('changes', '{"op":"u","after":{"id":2,"v":"__debezium_unavailable_value","a":[95,95]},"source":{"commit_lsn":"27:758:5","change_lsn":"27:758:3","event_serial_no":2,"ts_ms":1}}');
CALL seed('changes', '{"op":"t","source":{"connector":"oracle","commit_scn":"12","txSeq":1,"ts_ms":1}}');
CALL seed('changes', '{"id":3,"__deleted":"false","__op":"c","__source_sequence":"[\"99\",\"99\"]","__source_ts_ms":1}');
CALL seed('changes', '{"status":"END","id":"7:8","event_count":1}');

CREATE TABLE patched (id int PRIMARY KEY, ver bigint, v text NOT NULL, n int DEFAULT 3);
SELECT lww.create_sink('patched', 'patched', version_columns => '{ver}', mode => 'patch');
CALL seed('patched', '{"id":1,"ver":1,"n":null}');

-- Binary formats, bare and framed, into typed columns and into JSON.
CALL sink_of('avro', 'n numeric, f float8, t timestamptz, u uuid, i interval, e text, l int[], m jsonb, tree jsonb, whole jsonb', '{"whole": "value"}');
SELECT lww.alter_sink('avro', format => 'avro', schemas => '{"1": {"type":"record","name":"R","fields":[
	{"name":"n","type":["null",{"type":"bytes","logicalType":"decimal","scale":2},{"type":"fixed","name":"D","size":2,"logicalType":"decimal"}]},
	{"name":"f","type":["float","double",{"type":"bytes","logicalType":"big-decimal"}]},
	{"name":"t","type":{"type":"long","logicalType":"timestamp-nanos"}},
	{"name":"u","type":["null",{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}]},
	{"name":"i","type":["null",{"type":"fixed","name":"I","size":12,"logicalType":"duration"}]},
	{"name":"e","type":{"type":"enum","name":"E","symbols":["A","B"]}},
	{"name":"l","type":{"type":"array","items":["null","int"]}},
	{"name":"m","type":{"type":"map","values":["string","boolean","bytes"]}},
	{"name":"tree","type":["null","R"]}]}, "2": "string"}');
CALL seed_bytes('avro', '\x0000000001020401020000000000020000020202540002026b0002610000');
CALL seed_bytes('avro', '\x00000000000000000104010204060201020000000000000200000000000000000000000000');

CALL sink_of('protobuf', 'a int, b numeric, s text, e text, l bigint[], m jsonb, t timestamptz, d interval, j jsonb, n numeric, whole jsonb', '{"whole": "value"}');
SELECT lww.alter_sink('protobuf', format => 'protobuf', schemas => jsonb_build_object('1', $$
	syntax = "proto3";
	message M {
		enum E { A = 0; B = 1; }
		message Inner { optional bytes raw = 1; repeated M more = 2; float f = 3; }
		int32 a = 1; oneof o { uint64 b = 2; string s = 3; Inner inner = 4; } E e = 5;
		repeated sint64 l = 6; map<string, Inner> m = 7; google.protobuf.Timestamp t = 8;
		google.protobuf.Duration d = 9; google.protobuf.Value j = 10; confluent.type.Decimal n = 11;
		google.type.Date day = 12; google.type.TimeOfDay hour = 13; repeated fixed32 fixed = 14;
	}$$, '2', 'message G { optional group Part = 1 { repeated int32 l = 2 [packed = true]; optional G g = 3; } }'));
CALL seed_bytes('protobuf', '\x000000000100080110022801320201023a080a016b12030a0161');
CALL seed_bytes('protobuf', '\x0000000001004204080110014a02085a520432020a005a060a02fb2e18026206080110011801720401020304');
CALL seed_bytes('protobuf', '\x0000000001040000120208011d0000c03f');
CALL seed_bytes('protobuf', '\x0000000002000b10011a020b0c0c');

-- Schemas themselves: the input's value is the schema, and its key a record to read with it.
INSERT INTO seeds
SELECT convert_to('@' || format || E'\n\x02\x02\n\n' || (schemas ->> '1'), 'UTF8') FROM lww.sinks WHERE schemas IS NOT NULL;
INSERT INTO seeds VALUES (E'@descriptor\n\x08\x01\n\n'::bytea || '\x120170221f0a014d12090a0176180120032805120f0a016d18022001280b32042e702e4d'::bytea);
