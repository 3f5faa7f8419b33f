-- Keys are compared by their index's collation.  This needs a server that was built with ICU.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collname = 'und-x-icu') AS lacks_icu \gset
\if :lacks_icu
\quit
\endif
CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE mailboxes (address text NOT NULL, ver int);
CREATE UNIQUE INDEX ON mailboxes (address COLLATE any_case);
SELECT lww.create_sink('mailboxes', 'mailboxes', key_columns => '{address}', version_columns => '{ver}',
					   deleted_when => 'value.deleted');
SELECT * FROM lww.apply_batch('mailboxes', records(
	'{"address":"a@example.org","ver":1}', '{"address":"A@EXAMPLE.ORG","ver":2}',
	'{"address":"B@example.org","ver":2,"deleted":true}'));
SELECT lww.apply('mailboxes', '{"address":"b@example.org","ver":1}');
TABLE mailboxes;
