CALL new_sink('erased');
SELECT lww.alter_sink('erased', global_versions => true);
SELECT lww.create_sink('erased too', 'erased', version_columns => '{ver}', columns => '{"id": "value.user"}',
					   global_versions => true);
SELECT * FROM lww.apply_batch('erased', records(
	'{"id":1,"ver":1,"v":"personal"}', '{"id":1,"ver":"bad","v":"personal"}', '{"id":2,"ver":"bad"}')
	|| ('cut off, personal', '1', NULL, NULL, NULL, NULL, NULL)::lww.record);
SELECT * FROM lww.apply_batch('erased too', records('{"user":1,"v":"personal"}', '{"user":2,"id":1}'));

-- The row goes, and so do the key's parked records, in every sink of the table.
SELECT lww.forget('erased', '{"id":1}', block => true);
TABLE erased;
SELECT sink, convert_from(value, 'UTF8') AS value FROM lww.parked WHERE sink LIKE 'erased%' ORDER BY id;

-- What stays is a tombstone above every version, which no record replaces.
SELECT lww.apply('erased', '{"id":1,"ver":9223372036854775807,"v":"personal"}');
SELECT lww.apply('erased', '{"id":1,"ver":9223372036854775807,"deleted":true}');
SELECT key, version IS NULL AS above_all FROM lww.tombstones('erased');

-- No purge removes it, and a replay below the horizon is dropped, not parked with its content.
SELECT lww.apply('erased', '{"id":5,"ver":5,"deleted":true}');
SELECT key FROM lww.purge_tombstones('erased', '0', force => true);
SELECT lww.apply('erased', '{"id":1,"ver":1,"v":"personal"}');

-- A key can be blocked before it is seen.  A plain forget lifts a block.
SELECT lww.forget('erased', '6', block => true), lww.apply('erased', '{"id":6,"ver":9}');
SELECT lww.forget('erased', '6'), lww.apply('erased', '{"id":6,"ver":9}');

-- If a trigger keeps the row, nothing has been erased, and forget says so.
CREATE FUNCTION keep_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER keep_row BEFORE DELETE ON erased FOR EACH ROW EXECUTE FUNCTION keep_row();
SELECT lww.forget('erased', '6', block => true);
SELECT key FROM lww.tombstones('erased');
SELECT lww.drop_sink('erased too', force => true), lww.drop_sink('erased', force => true);
