\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CALL new_sink('namesake');
SELECT lww.apply('namesake', '{"id":1,"ver":1,"v":"first"}');

-- A renamed column still reads its field, so a new column cannot just have the old name.
ALTER TABLE namesake RENAME v TO old;
ALTER TABLE namesake ADD v text;
ALTER TABLE namesake ADD w text;

-- The field can be left to the new column,
BEGIN;
SELECT lww.alter_sink('namesake', columns => '{"old": null}', exclude => '{old}');
ALTER TABLE namesake ADD v text;
SELECT lww.apply('namesake', '{"id":1,"ver":2,"v":"second"}');
SELECT old, v FROM namesake;
ROLLBACK;

-- or both can read it,
BEGIN;
SELECT lww.alter_sink('namesake', columns => '{"old": "value.v"}');
ALTER TABLE namesake ADD v text;
SELECT lww.apply('namesake', '{"id":1,"ver":2,"v":"second"}');
SELECT old, v FROM namesake;
ROLLBACK;

-- and there is no doubt about a column that reads no field, or if the old one goes.
ALTER TABLE namesake ADD v text GENERATED ALWAYS AS (upper(w)) STORED;
ALTER TABLE namesake DROP v, DROP old, ADD v text;
SELECT in_every_order('namesake', '{"id":1,"ver":2,"v":"second"}');

-- It is the same if the new column gets the name by a rename.  A column may get its own name back.
ALTER TABLE namesake RENAME v TO old;
ALTER TABLE namesake RENAME old TO v;
ALTER TABLE namesake RENAME v TO old;
ALTER TABLE namesake RENAME w TO v;
SELECT lww.alter_sink('namesake', columns => '{"old": null}', exclude => '{old}');
ALTER TABLE namesake RENAME w TO v;
SELECT lww.apply('namesake', '{"id":1,"ver":3,"v":"third"}');
SELECT old, v FROM namesake;
