-- Stores what release 0.1 cannot.  It runs after fill.sql, once the database has this version.

-- A sink of this version, beside those of an older one.
CREATE TABLE newcomer (id int PRIMARY KEY, v int);
SELECT lww.create_sink('newcomer', 'newcomer', version_columns => '{v}', deleted_when => 'value.deleted');
SELECT lww.apply('newcomer', '{"id": 1, "v": 1, "deleted": true}');
