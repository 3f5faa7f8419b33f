\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- A name with a dot in it is a name, and no path.
CREATE TABLE "Shop.Items" (id int PRIMARY KEY, ver bigint, "order" int, "unitCost" numeric, "a.b" int);
SELECT lww.create_sink('eu.shop.Items', '"Shop.Items"', version_columns => '{ver}');
SELECT in_every_order('eu.shop.Items', '{"id":1,"ver":1,"order":2,"unitCost":3,"a.b":4,"a":{"b":99}}',
	-- Case, underscores, hyphens and spaces make no difference, but the exact name comes first.
	'{"ID":2,"Ver":1,"unit_cost":3}', '{"id":3,"ver":1,"Unit Cost":3}', '{"id":4,"ver":1,"unit-cost":9,"unitCost":3}',
	-- Two values for one column are never chosen between.
	'{"id":5,"ver":1,"unit_cost":3,"UNITCOST":9}', '{"id":6,"ver":1,"order":2,"order":9}', '{"id":7,"ver":1,"order":2,"order":2}');

-- Nor are two columns for one value.
CREATE TABLE twins (id int PRIMARY KEY, ver bigint, user_id int, userid int);
SELECT lww.create_sink('twins', 'twins', version_columns => '{ver}');
SELECT in_every_order('twins', '{"id":1,"ver":1,"userId":7}', '{"id":2,"ver":1,"user_id":7}');
