\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
-- However a producer writes the record, it is the same record.
CALL new_sink('produced');
SELECT in_every_order('produced', U&'\FEFF{"id":1,"ver":1,"v":"é"}', E'{\r\n  "id": 2,\r\n\t"ver": 1,\r\n  "v": "é"\r\n}\r\n\n',
	'{"id":"3","ver":"1","v":"\u00e9","deleted":"False"}', to_json('{"id":4,"ver":1,"v":"é"}'::text)::text);

-- What is not one JSON document is called what it is.
SELECT problem FROM unnest(ARRAY['{"id":1,"ver":2}{"id":2,"ver":2}', E'{"id":1,"ver":2}\n{"id":2,"ver":2}\n', '[{"id":1,"ver":2}]',
	'{"id":1,"ver":2,}', '{''id'':1}', '{"id":1,"ver":2,"v":NaN}', '{"id":1,"ver', ' ',
	'{"id":1 /* one */}', '```{"id":1}```', '{"v":"NaN, // it''s,}" "id":1}',
	'\x000000002a0202', '\x4f626a0102', '\xfffe7b007d00', '\x1f8b0800', '\x7b2276223a22e9227d']::bytea[]) value,
	lww.preview('produced', records => ARRAY[(value, NULL, NULL, NULL, NULL, NULL, NULL)::lww.record]);
