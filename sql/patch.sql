-- A patch writes the fields that it has, and an explicit null is one of them.
CALL new_patch_sink('patched', $$a text, b text DEFAULT 'default', c text$$);
SELECT lww.apply('patched', '{"id":1,"ver":5,"a":"from 5"}');
TABLE patched;
SELECT lww.apply('patched', '{"id":1,"ver":7,"b":null}');

-- An older one still counts for each column that has no newer write.
SELECT lww.apply('patched', '{"id":1,"ver":3,"a":"from 3","b":"from 3","c":"from 3"}');
SELECT lww.apply('patched', '{"id":1,"ver":2,"c":"from 2"}');
TABLE patched;

-- A late delete takes the columns at or below it, and keeps them out.
SELECT lww.apply('patched', '{"id":1,"ver":4,"deleted":true}');
SELECT lww.apply('patched', '{"id":1,"ver":3,"c":"from 3"}');
TABLE patched;

-- After a delete above them all, a row starts from its defaults.
SELECT lww.apply('patched', '{"id":1,"ver":7,"deleted":true}'), lww.apply('patched', '{"id":1,"ver":8,"c":"from 8"}');
TABLE patched;

-- Patches of one version add up, and where they disagree each column settles it alone.
SELECT lww.apply('patched', '{"id":2,"ver":1,"a":"x","b":"y"}'), lww.apply('patched', '{"id":2,"ver":1,"a":"y","b":"x","c":"z"}');
SELECT * FROM patched WHERE id = 2;
