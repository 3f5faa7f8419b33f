\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- The usual spellings of one instant.
SELECT field, read_as('timestamptz', to_json(field)::text) FROM unnest(ARRAY[
	'2024-02-01T09:30:00Z', '2024-02-01t09:30:00z', '2024-02-01 09:30', '2024-02-01T10:30:00+01:00', '2024-02-01T10:30:00+0100',
	'2024-02-01T04:30:00-05', '20240201T093000Z', '2024-02-01T09:30:00.000000000Z', '2024-02-01T09:30:00,000Z',
	'2024-02-01T10:30:00+01:00[Europe/Oslo]', '2024-02-01 10:30:00 +0100 CET', '2024-02-01 10:30:00 Europe/Oslo',
	'Thu, 01 Feb 2024 09:30:00 GMT', '1 February 2024 9:30 AM', '2024/02/01 09:30:00', 'Feb 1, 2024 09:30', '2024 02 01 09:30']) field;

-- What another reader, or a replay, would see otherwise is refused.
SELECT split_part(read_as('timestamptz', to_json(field)::text), '. Write', 1) FROM unnest(ARRAY[
	'01/02/2024', '1.2.2024', '01-02-24', '01 02 2024', '09:30 1 2 2024', 'Feb 1 24', 'now', 'Today', 'tomorrow 10:00',
	'2024-02-01 09:30 CST', '2024-02-01 04:30 UTC-5', '2024-02-30T00:00:00Z', '0000-00-00', '']) field;
SELECT type, split_part(read_as(type, field), '. Write', 1) FROM (VALUES
	('date', '"01/02/2024"'), ('date[]', '["today"]'), ('date[]', '"{01/02/2024}"'), ('tstzrange', '"[now,)"'),
	('tstzrange', '"[2024-02-01 09:30 CST,)"'), ('date[]', '"{01 02 2024}"'), ('daterange', '"[Feb 1 24,)"'), ('interval', '"1,5 hours"')) given(type, field);

-- A type without a zone gets the time in UTC, and never just loses the offset.  A date is the one that is written.
SELECT type, field, read_as(type, field) FROM (VALUES
	('timestamp', '"2024-02-01T10:30:00+01:00"'), ('timestamp', '"2024-02-01T10:30+01"'), ('timestamp(0)', '"2024-02-01T09:30:00.6Z"'),
	('time', '"10:30:00+01:00"'), ('time', '"09:30"'), ('time', '"24:00:00"'), ('time(0)', '"00:30:00.6+01"'), ('timetz', '"10:30:00+01:00"'),
	('timestamp[]', '["2024-02-01T10:30:00+01:00"]'), ('timestamp[]', '"{2024-02-01T10:30:00+01:00}"'),
	('tsrange', '"[2024-02-01 10:30:00-05,)"'), ('tsrange', '"[2024-02-01 10:30,2024-02-02)"'),
	('tsrange', '"[2024-02-01 10:30+00,)"'), ('tstzrange', '"[2024-02-01 10:30+01,)"'), ('time[]', '"{10:30+01}"'),
	('date', '"01-Feb-2024"'), ('date', '"2024-02-01T23:30:00-05:00"'), ('date', '"20240201"'), ('date', '"-0001-02-01"'), ('date', '"infinity"'),
	('date[]', '"[0:1]={2024-02-01,NULL}"'), ('daterange', '"empty"'), ('tstzrange', '"[\"2024-02-01 09:30+00\",infinity)"'),
	('interval', '"1 day, 2:00:00"'), ('interval', '"P1DT2H"'), ('interval', '"90 minutes"')) given(type, field);

-- The session's settings have no say, and a number's unit is never guessed from its size.
SET timezone = 'Asia/Tokyo';
SET datestyle = 'ISO, DMY';
CREATE TABLE instants (id int PRIMARY KEY, ver bigint, at timestamptz);
SELECT lww.create_sink('instants', 'instants', version_columns => '{ver}');
SELECT in_every_order('instants', '{"id":1,"ver":1,"at":"2023-11-15T00:13:20+02:00"}', '{"id":2,"ver":1,"at":"2023-11-14T22:13:20"}',
	'{"id":3,"ver":1,"at":"14 Nov 2023 22:13:20"}', '{"id":4,"ver":1,"at":1700000000007}');
