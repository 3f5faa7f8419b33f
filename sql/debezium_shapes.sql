-- PostgreSQL's own geometric types, as Debezium 3.7.1 sends them.
SELECT type, stored_as(type, jsonb_build_object('name', 'io.debezium.data.' || name), value::json) FROM (VALUES
	('circle', 'geometry.Circle', '{"center":{"x":1.0,"y":2.0,"wkb":"AQEAAAAAAAAAAADwPwAAAAAAAABA","srid":null},"radius":0.1}'),
	('line', 'geometry.Line', '{"a":1.0,"b":2.0,"c":3.0}'),
	('text', 'geometry.Line', '{"a":1.0,"b":2.0,"c":3.0}'),
	('box', 'geometry.Geometry', '{"wkb":"AQMAAAABAAAABQAAAAAAAAAAAAhAAAAAAAAAEEAAAAAAAAAIQAAAAAAAAABAAAAAAAAA8D8AAAAAAAAAQAAAAAAAAPA/AAAAAAAAEEAAAAAAAAAIQAAAAAAAABBA","extensions":{"type":"box"}}'),
	('lseg', 'geometry.Geometry', '{"wkb":"AQIAAAACAAAAAAAAAAAA8D8AAAAAAAAAQAAAAAAAAAhAAAAAAAAAEEA=","extensions":{"type":"lseg"}}'),
	('path', 'geometry.Geometry', '{"wkb":"AQIAAAACAAAAAAAAAAAA8D8AAAAAAAAAQAAAAAAAAAhAAAAAAAAAEEA=","extensions":{"type":"path","closed":"false"}}'),
	('path', 'geometry.Geometry', '{"wkb":"AQIAAAADAAAAAAAAAAAA8D8AAAAAAAAAQAAAAAAAAAhAAAAAAAAAEEAAAAAAAAAUQAAAAAAAAAAA","extensions":{"type":"path","closed":"true"}}'),
	('polygon', 'geometry.Geometry', '{"wkb":"AQMAAAABAAAABAAAAAAAAAAAAPA/AAAAAAAAAEAAAAAAAAAIQAAAAAAAABBAAAAAAAAAFEAAAAAAAAAAAAAAAAAAAPA/AAAAAAAAAEA=","extensions":{"type":"polygon"}}'),
	('text', 'SparseDoubleVector', '{"dimensions":5,"vector":[[1,1.5],[4,2.0]]}'),
	-- another shape than the column's, and bytes that are cut short
	('box', 'geometry.Geometry', '{"wkb":"AQIAAAACAAAAAAAAAAAA8D8AAAAAAAAAQAAAAAAAAAhAAAAAAAAAEEA=","extensions":{"type":"lseg"}}'),
	('lseg', 'geometry.Geometry', '{"wkb":"AQIAAAACAAAAAAAAAAAA8D8AAAAAAAAA","extensions":{"type":"lseg"}}'),
	('polygon', 'geometry.Geometry', '{"wkb":"AQ==","extensions":{"type":"polygon"}}')
) AS given (type, name, value) \g (format=unaligned)
