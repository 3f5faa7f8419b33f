-- A counter may be one for each key, so no horizon would hold.
CALL new_sink('counted');
SELECT lww.apply('counted', '{"id":1,"ver":7,"deleted":true}');
SELECT key FROM lww.purge_tombstones('counted', '0');

-- Every sink of the table must say that versions are global.
SELECT lww.create_sink('counted too', 'counted', version_columns => '{ver}', global_versions => true);
SELECT key FROM lww.purge_tombstones('counted too', '0');

-- By force there is no horizon, and the promise is given up: the row comes back.
SELECT key FROM lww.purge_tombstones('counted', '0', force => true);
SELECT horizon IS NULL AS no_horizon FROM lww.sinks WHERE name = 'counted';
SELECT lww.apply('counted', '{"id":1,"ver":5}');

-- Times are global by default.  The horizon means the same under any session's settings.
CREATE TABLE timed (id int PRIMARY KEY, at timestamptz, n int);
SELECT lww.create_sink('timed', 'timed', version_columns => '{at,n}', deleted_when => 'value.deleted');
SELECT lww.apply('timed', '{"id":1,"at":"2024-03-04T05:06:07.000008Z","n":2,"deleted":true}');
SET DateStyle = 'SQL, DMY';
SET TimeZone = 'Asia/Kolkata';
SELECT key, version FROM lww.purge_tombstones('timed', '0');
RESET DateStyle;
RESET TimeZone;
SELECT horizon FROM lww.sinks WHERE name = 'timed';
SELECT n, lww.apply('timed', jsonb_build_object('id', 1, 'at', '2024-03-04T05:06:07.000008Z', 'n', n))
FROM generate_series(2, 3) n;

-- Unless the sink says otherwise.
SELECT lww.alter_sink('timed', global_versions => false);
SELECT key FROM lww.purge_tombstones('timed', '0');
SELECT lww.drop_sink('timed', force => true);
