-- A key of two columns, and a version of two, the first of which counts most.
CREATE TABLE stock (shop text, item int, epoch int, lsn pg_lsn, amount int, PRIMARY KEY (item, shop));
SELECT lww.create_sink('stock', 'stock', key_columns => '{shop,item}', version_columns => '{epoch,lsn}',
					   deleted_when => 'value.op = ''d''');
SELECT lww.apply('stock', value) FROM (VALUES
	('{"shop":"north","item":1,"epoch":1,"lsn":"0/A0","amount":1}'),
	('{"shop":"south","item":1,"epoch":1,"lsn":"0/9","amount":2}'),
	('{"shop":"north","item":1,"epoch":1,"lsn":"0/B","amount":3}'),
	('{"shop":"north","item":1,"epoch":2,"lsn":"0/1","amount":4}'),
	('{"shop":"south","item":1,"epoch":1,"lsn":"0/10","op":"d"}'),
	('{"shop":"south","item":1,"epoch":0,"lsn":"FF/0","amount":5}')) given(value);
TABLE stock;
SELECT key, version FROM lww.tombstones('stock');

-- What the value lacks of the key comes from the record's key.
SELECT lww.apply('stock', '{"item":2,"epoch":1,"lsn":"0/1"}', key => '{"shop":"west","item":2}');
SELECT shop, item FROM stock ORDER BY item;

-- Every part of the key and of the version is needed.
SELECT try('stock', '{"item":2,"epoch":1,"lsn":"0/1"}');
SELECT try('stock', '{"shop":"west","item":2,"epoch":1,"lsn":null}');

-- A table may be nothing but key and version.  A key need not be hashable, nor a version a number.
CREATE TABLE bare (flags bit(4) PRIMARY KEY, at timestamptz);
SELECT lww.create_sink('bare', 'bare', version_columns => '{at}');
SELECT lww.apply('bare', '{"flags":"0101","at":"2024-05-01T12:00:00+02:00"}'),
	   lww.apply('bare', '{"flags":"0101","at":"2024-05-01T11:00:00Z"}'),
	   lww.apply('bare', '{"flags":"0101","at":"2024-05-01T12:30:00+02:00"}');
