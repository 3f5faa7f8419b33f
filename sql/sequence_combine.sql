\pset format unaligned
\pset tuples_only on
CREATE DOMAIN natural_number AS int CHECK (VALUE >= 0);
CREATE FUNCTION halfway(old float8, new float8) RETURNS float8 LANGUAGE sql STRICT RETURN (old + new) / 2;
CALL new_ledger('combined', 'stock natural_number DEFAULT 10, spent interval, items int[], story text, events jsonb, peak int, mean float8, name text',
	'{"stock": {"combine": "sum"}, "spent": {"combine": "sum", "as": "seconds"}, "items": {"combine": "append"}, "story": {"combine": "append"},
	  "events": {"combine": "append"}, "peak": {"combine": "greatest"}, "mean": {"combine": "halfway"}, "name": {"combine": "last"}}');

-- A sum starts from the default.  An absent field changes nothing, and a null only what is not combined.
SELECT in_every_order('combined',
	'{"id":1,"seq":1,"stock":-3,"spent":60,"items":1,"story":"a","events":{"n":1},"peak":5,"mean":10,"name":"first"}',
	'{"id":1,"seq":2,"stock":1,"spent":30,"items":[2,3],"story":"b","events":"two","peak":4,"mean":20}',
	'{"id":1,"seq":3,"stock":null,"items":null}',
	'{"id":2,"seq":1,"name":"first"}', '{"id":2,"seq":2,"name":null}');

-- It is the total that must fit the column.
SELECT try('combined', '{"id":1,"seq":4,"stock":-9}'), try('combined', '{"id":1,"seq":4,"stock":2147483647}');

\set VERBOSITY terse
SELECT lww.alter_sink('combined', columns => '{"name": {"combine": "sum"}}');
SELECT lww.alter_sink('combined', columns => '{"name": {"combine": "nope"}}');
SELECT lww.alter_sink('combined', columns => '{"seq": {"combine": "sum"}}');
CALL new_sink('uncombined');
SELECT lww.alter_sink('uncombined', columns => '{"v": {"combine": "append"}}');
