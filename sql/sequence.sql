\pset format unaligned
\pset tuples_only on
-- An early record waits for its turn, and holds back no other key.
CALL new_ledger('ledger');
SELECT lww.apply('ledger', delta(1, 3, 100)), lww.apply('ledger', delta(1, 3, 100)), lww.apply('ledger', delta(1, 7)), lww.apply('ledger', delta(2, 1));
SELECT key, missing, buffered, overdue FROM lww.gaps WHERE sink = 'ledger';
SELECT lww.apply('ledger', delta(1, 1, 1)), lww.apply('ledger', delta(1, 2, 10)), lww.apply('ledger', delta(1, 2, 10));
TABLE ledger ORDER BY id;
SELECT key, missing, buffered FROM lww.gaps WHERE sink = 'ledger';

-- Once the last gap closes, nothing is kept beside the row.
SELECT * FROM lww.apply_batch('ledger', records(delta(1, 6), delta(1, 4), delta(1, 5), delta(1, 4)));
SELECT *, (SELECT buffered_now FROM lww.status WHERE sink = 'ledger'), (SELECT count(*) FROM lww.ledger_tombstones) FROM ledger WHERE id = 1;

-- A delete takes its place: values start afresh after it, and the count goes on.
CALL new_ledger('reopened');
SELECT in_every_order('reopened', delta(1, 1, 5), '{"id":1,"seq":2,"deleted":true}', delta(1, 3, 7), delta(1, 4, 1),
	delta(2, 1), '{"id":2,"seq":2,"deleted":true}', '{"id":3,"seq":1,"deleted":true}', delta(3, 2));
SELECT lww.apply('reopened', delta(2, 1)), lww.apply('reopened', delta(2, 3));

-- The same where statements write, and with a soft delete.
CREATE TABLE marked_ledger (id int PRIMARY KEY, seq int, balance int UNIQUE, gone boolean);
SELECT lww.create_sink('marked_ledger', 'marked_ledger', version_columns => '{seq}', deleted_when => 'value.deleted', mode => 'sequence',
	columns => '{"balance": {"combine": "sum"}}', soft_delete => 'gone', first_sequence => 0);
SELECT in_every_order('marked_ledger', delta(1, 0, 5), '{"id":1,"seq":1,"deleted":true}', delta(1, 2, 7), delta(2, 0, 100), '{"id":2,"seq":1,"deleted":true}');

-- A row from before is the opening balance.  Keys are equal as the index says.
CREATE TABLE opening (id numeric PRIMARY KEY, seq int, balance int);
INSERT INTO opening VALUES (1, NULL, 1000), (2, 40, 1000);
SELECT lww.create_sink('opening', 'opening', version_columns => '{seq}', mode => 'sequence', columns => '{"balance": {"combine": "sum"}}');
SELECT lww.apply('opening', '{"id":1.00,"seq":2,"balance":1}'), lww.apply('opening', delta(1, 1)), lww.apply('opening', delta(2, 40)), lww.apply('opening', delta(2, 41));
SELECT seq, balance FROM opening ORDER BY id;
SELECT try('opening', delta(3, 0));
