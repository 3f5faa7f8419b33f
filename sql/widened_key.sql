CREATE TABLE widened (code varchar(2), size numeric(3, 1), pad char(2), at timestamp(0), PRIMARY KEY (code, size, pad));
SELECT lww.create_sink('widened', 'widened', version_columns => '{at}', deleted_when => 'value.deleted');
SELECT lww.apply('widened', '{"code":"ab","size":1.5,"pad":"x","at":"2024-01-01","deleted":true}');

-- The tombstones' columns have no type modifier.
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
WHERE attrelid = 'lww.widened_tombstones'::regclass AND attnum > 0 ORDER BY attnum;

-- So the table's can be widened.  Old tombstones still block, and new ones are kept whole.
ALTER TABLE widened ALTER code TYPE varchar(9), ALTER size TYPE numeric(9, 3), ALTER pad TYPE char(4),
	ALTER at TYPE timestamp(3);
SELECT lww.apply('widened', '{"code":"ab","size":1.5,"pad":"x","at":"2023-01-01"}');
SELECT lww.apply('widened', '{"code":"abcdef","size":1234.567,"pad":"wxyz","at":"2024-01-01 00:00:00.123","deleted":true}');
SELECT key, version FROM lww.tombstones('widened') ORDER BY version;

-- They also survive being copied through their columns' types, as a restore does.
CREATE TEMP TABLE restored (LIKE lww.widened_tombstones);
INSERT INTO restored SELECT (t::text::restored).* FROM lww.widened_tombstones t;
SELECT count(*) AS changed FROM (TABLE lww.widened_tombstones EXCEPT TABLE restored) difference;
