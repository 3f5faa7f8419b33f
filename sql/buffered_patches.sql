\pset format unaligned
\pset tuples_only on
-- lww.buffered has the keys whose patches wait aside, but not those of patched or deleted rows.
CALL new_patch_sink('half_built', 'a text NOT NULL, b text');
SELECT lww.apply('half_built', it) FROM unnest(ARRAY['{"id":1,"ver":2,"b":"x"}', '{"id":2,"ver":1,"a":"x"}', '{"id":2,"ver":2,"b":"x"}',
	'{"id":3,"ver":1,"deleted":true}']) it;
SELECT row_key, value FROM lww.buffered WHERE sink = 'half_built';

-- Only the sink's owner sees them, also by way of the view's function.
SELECT id AS sink_id FROM lww.sink WHERE name = 'half_built' \gset
CREATE ROLE regress_patch_watcher IN ROLE pg_monitor;
SET ROLE regress_patch_watcher;
SELECT (SELECT count(*) FROM lww.buffered), (SELECT count(*) FROM lww.waiting_keys(:sink_id));
RESET ROLE;
DROP ROLE regress_patch_watcher;

SELECT lww.apply('half_built', '{"id":1,"ver":1,"a":"x"}');
SELECT count(*) FROM lww.buffered WHERE sink = 'half_built';
