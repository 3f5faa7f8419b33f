\pset format unaligned
\pset tuples_only on
\set VERBOSITY terse
-- A domain judges the null of a column that no record has written, or a dump of the table would not restore.
CREATE DOMAIN required_text AS text NOT NULL;
CREATE DOMAIN filled_text AS text CHECK (VALUE <> '' AND VALUE IS NOT NULL);
CREATE DOMAIN short_text AS text CHECK (length(VALUE) < 5);

-- An excluded column needs a default if its domain refuses a null.
CREATE TABLE annotated (id int PRIMARY KEY, ver int, a required_text, b filled_text, c short_text);
SET client_min_messages = warning;
SELECT lww.create_sink('without_a', 'annotated', version_columns => '{ver}', exclude => '{a}');
SELECT lww.create_sink('without_b', 'annotated', version_columns => '{ver}', exclude => '{b}');
SELECT lww.create_sink('without_c', 'annotated', version_columns => '{ver}', exclude => '{c}');
RESET client_min_messages;

-- A key's first delta must bring such a column, and later ones need not.
CALL new_ledger('named_ledger', 'name required_text, note short_text', '{}');
SELECT try('named_ledger', '{"id":1,"seq":1}');
SELECT in_every_order('named_ledger', '{"id":2,"seq":1,"name":"a"}', '{"id":2,"seq":2}');

-- So must its first patch, where it is a check that refuses the null.
CALL new_patch_sink('named_patches', 'name filled_text, note short_text');
SELECT try('named_patches', '{"id":1,"ver":1,"note":"n"}');
SELECT try('named_patches', '{"id":2,"ver":1,"name":"a"}'), try('named_patches', '{"id":2,"ver":2}');
SELECT * FROM named_patches ORDER BY id;
