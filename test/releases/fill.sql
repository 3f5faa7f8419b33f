-- Stores one of every kind of state that release 0.1 has.  The topic has had the records of harness/state.py.
CREATE TABLE orders (id bigint PRIMARY KEY, status text, version bigint NOT NULL);
SELECT lww.create_sink('orders', 'orders', server => 'kafka', topics => ARRAY[:'topic'], workers => 2,
	version_columns => '{version}', deleted_when => 'value.deleted', global_versions => true);
CREATE TABLE journal (line serial, id bigint, version bigint);
SELECT lww.create_sink('journal', 'journal', server => 'kafka', topics => ARRAY[:'topic'],
	mode => 'append', merge_by => 'value.version', merge_wait => '0');
CALL lww.wait_for('orders');
CALL lww.wait_for('journal');

-- A floor, a horizon, an erasure, and a record that is too late.
CREATE TYPE colour AS ENUM ('red', 'green');
CREATE TABLE "Old Things" (name text COLLATE "C", shade colour, at timestamptz, PRIMARY KEY (name, shade));
SELECT lww.create_sink('things', '"Old Things"', version_columns => '{at}', deleted_when => 'value.gone');
SELECT lww.set_floor('things', '"2001-01-01"');
SELECT lww.apply('things', '{"name": "purged", "shade": "red", "at": "2003-01-01", "gone": true}');
SELECT lww.purge_tombstones('things', '0');
SELECT lww.apply('things', '{"name": "late", "shade": "red", "at": "2002-01-01"}');
SELECT lww.apply('things', '{"name": "deleted", "shade": "green", "at": "2005-01-01", "gone": true}');
SELECT lww.forget('things', '{"name": "erased", "shade": "red"}', block => true);

-- Versions by column, a row that is kept aside, a soft delete, and a record that waits.
CREATE TABLE parents (id int PRIMARY KEY);
CREATE TABLE patched (id int PRIMARY KEY, v int, a text NOT NULL, b text, parent int REFERENCES parents, gone boolean);
SELECT lww.create_sink('patched', 'patched', version_columns => '{v}', mode => 'patch',
	deleted_when => 'value.deleted', soft_delete => 'gone');
SELECT lww.apply('patched', it) FROM unnest(ARRAY[
	'{"id": 1, "v": 1, "a": "first", "b": "first"}', '{"id": 1, "v": 3, "b": "third"}', '{"id": 2, "v": 5, "b": "aside"}',
	'{"id": 3, "v": 1, "a": "child", "parent": 9}', '{"id": 4, "v": 1, "a": "marked"}', '{"id": 4, "v": 3, "deleted": true}']) it;

-- A gap, and a skip.
CREATE TABLE ledger (id int PRIMARY KEY, seq int, total int);
SELECT lww.create_sink('ledger', 'ledger', version_columns => '{seq}', mode => 'sequence', columns => '{"total": {"combine": "sum"}}');
SELECT lww.apply('ledger', jsonb_build_object('id', 1, 'seq', n, 'total', n)) FROM unnest('{1,3,5}'::int[]) n;
SELECT lww.skip_gap('ledger', '1');

-- An epoch, and the values that the first half of a key update has put aside.
CREATE TABLE replica (id int PRIMARY KEY, big text);
SELECT lww.create_sink('replica', 'replica', envelope => 'debezium');
SELECT lww.new_epoch('replica', '2001-01-01');
CREATE FUNCTION change(op text, image jsonb, lsn int) RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object('op', op, CASE op WHEN 'd' THEN 'before' ELSE 'after' END, image, 'source',
	jsonb_build_object('connector', 'postgresql', 'ts_ms', 1700000000000, 'lsn', lsn, 'sequence', format('["1","%s"]', lsn)));
SELECT lww.apply('replica', change('c', '{"id": 1, "big": "kept"}', 10), '{"id": 1}');
SELECT lww.apply('replica', change('d', '{"id": 1}', 20), '{"id": 1}', '{"__debezium.newkey": "{\"id\": 2}"}');
