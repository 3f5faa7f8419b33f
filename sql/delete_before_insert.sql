-- A delete arrives for a key that has never been seen.
CALL new_sink('early');
SELECT lww.apply('early', '{"id":1,"ver":2,"deleted":true}');

-- It is stored, so a new session knows it too.
\connect
SELECT lww.apply('early', '{"id":1,"ver":1,"v":"ghost"}');
TABLE early;

-- A null value is a delete.  Its key is the record's, and it needs a version like any record.
SELECT lww.apply('early', NULL, key => '2', headers => '{"version": 7}');
SELECT lww.alter_sink('early', columns => '{"ver": ["value.ver", "header.version"]}');
SELECT lww.apply('early', NULL, key => '2', headers => '{"version": 7}');
SELECT lww.apply('early', NULL, key => '{"id": 3}', headers => '{"version": "8"}');
SELECT lww.apply('early', '{"id":2,"ver":6,"v":"ghost"}');
SELECT key, version FROM lww.tombstones('early') ORDER BY key;

-- A delete converts only its key and version.
SELECT lww.apply('early', '{"id":4,"ver":1,"deleted":true,"v":"\u0000"}');
