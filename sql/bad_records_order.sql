-- While the records at fault in a large batch are being found, the records of one key keep their order.
CREATE TABLE in_turn (id int PRIMARY KEY, ver bigint, v text CHECK (v <> 'bad'));
SELECT lww.create_sink('in_turn', 'in_turn', version_columns => '{ver}');
CREATE FUNCTION among_many(VARIADIC last text[]) RETURNS lww.record[] LANGUAGE sql
RETURN records(VARIADIC ARRAY(SELECT json_build_object('id', n, 'ver', 5, 'v', 'ok')::text FROM generate_series(1, 300) n) || last);

-- Key 7's bad record comes after a newer one, so it is stale.  Only key 900's is parked.
SELECT * FROM lww.apply_batch('in_turn', among_many('{"id":7,"ver":1,"v":"bad"}', '{"id":900,"ver":1,"v":"bad"}'));
SELECT convert_from(value, 'UTF8') AS parked FROM lww.parked WHERE sink = 'in_turn';

-- In a log, the same record ties with the event that came before it, and is never tried.
CREATE TABLE log_in_turn (LIKE in_turn INCLUDING ALL);
SELECT lww.create_sink('log_in_turn', 'log_in_turn', mode => 'append');
SELECT * FROM lww.apply_batch('log_in_turn', among_many('{"id":7,"ver":1,"v":"bad"}', '{"id":900,"ver":1,"v":"bad"}'));
SELECT kind, convert_from(value, 'UTF8') AS parked FROM lww.parked WHERE sink = 'log_in_turn' ORDER BY id;
