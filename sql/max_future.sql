\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE dated (id int PRIMARY KEY, at timestamptz, v text);
SELECT lww.create_sink('dated', 'dated', version_columns => '{at}', deleted_when => 'value.deleted');

-- One record with a wrong clock does not freeze its key, be it an upsert or a delete.
SELECT lww.apply('dated', '{"id":1,"at":"2936-01-01T00:00:00Z","v":"early"}'),
	   lww.apply('dated', '{"id":1,"at":"infinity","deleted":true}'),
	   lww.apply('dated', '{"id":1,"at":"2024-01-01T00:00:00Z","v":"right"}');
SELECT kind, reason FROM lww.parked WHERE sink = 'dated' ORDER BY id;
SELECT * FROM lww.retry('dated');
SELECT action FROM lww.preview('dated', records => records('{"id":1,"at":"2936-01-01T00:00:00Z"}'));
SELECT lww.discard('dated', ARRAY(SELECT id FROM lww.parked WHERE sink = 'dated'));

-- A clock that is a little ahead does no harm.  A record lands when its version is near enough.
SELECT lww.apply('dated', jsonb_build_object('id', 2, 'at', now() + '23 hours')),
	   lww.apply('dated', jsonb_build_object('id', 3, 'at', now() + '25 hours'));
SELECT lww.alter_sink('dated', max_future => '26 hours');
SELECT * FROM lww.retry('dated');
SELECT lww.alter_sink('dated', max_future => '0');
SELECT lww.apply('dated', '{"id":4,"at":"2936-01-01T00:00:00Z"}');

-- Milliseconds that are read as seconds.
SELECT lww.alter_sink('dated', max_future => '1 day', columns => '{"at": {"as": "epoch_s"}}');
SELECT lww.apply('dated', '{"id":5,"at":1700000000007}');
SELECT kind, reason FROM lww.parked WHERE sink = 'dated';
SELECT lww.alter_sink('dated', columns => '{"at": {"as": "epoch_ms"}}');
SELECT * FROM lww.retry('dated');

-- A date is a time, and so is a number that is the record's timestamp.  Other numbers are not.
CREATE TABLE dated_day (id int PRIMARY KEY, ver date);
CREATE TABLE dated_number (id int PRIMARY KEY, ver bigint);
SELECT lww.create_sink('dated_day', 'dated_day', version_columns => '{ver}'),
	   lww.create_sink('dated_number', 'dated_number', version_columns => '{ver}');
SELECT lww.apply('dated_day', '{"id":1,"ver":"2936-01-01"}'), lww.apply('dated_day', '{"id":1,"ver":"5000000-01-01"}'),
	   lww.apply('dated_number', '{"id":1,"ver":30484000000000}');
SELECT lww.alter_sink('dated_number', columns => '{"ver": "timestamp"}');
SELECT lww.apply('dated_number', '{"id":2}', record_time => '2936-01-01'), lww.apply('dated_number', '{"id":2}', record_time => '2024-01-01');
