\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- create_sink says what in a table falls outside the promise, and nothing about a plain one.
CALL new_sink('advised_parent');
CREATE TABLE advised (id int PRIMARY KEY, ver bigint, parent int REFERENCES advised_parent ON DELETE CASCADE,
	email text UNIQUE, note text, seen timestamptz DEFAULT now(), fixed int DEFAULT 1);
CREATE TRIGGER rewrites BEFORE UPDATE ON advised FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
SELECT lww.create_sink('advised', 'advised', version_columns => '{ver}', exclude => '{note}');

-- What is only on a partition counts too.
CREATE TABLE advised_parts (id int PRIMARY KEY, ver bigint, parent int, email text) PARTITION BY RANGE (id);
CREATE TABLE advised_part PARTITION OF advised_parts (UNIQUE (email), FOREIGN KEY (parent) REFERENCES advised_parent ON DELETE SET NULL) DEFAULT;
SELECT lww.create_sink('advised_parts', 'advised_parts', version_columns => '{ver}');
