-- What cannot work is refused at once, with a hint.
CREATE TABLE loose (id int, code text NOT NULL, ver int, doc json);
SELECT lww.create_sink('loose', 'loose', version_columns => '{ver}');
SELECT lww.create_sink('loose', 'loose', key_columns => '{id}', version_columns => '{ver}');
CREATE UNIQUE INDEX ON loose (code) WHERE ver > 0;
SELECT lww.create_sink('loose', 'loose', key_columns => '{code}', version_columns => '{ver}');
ALTER TABLE loose ADD PRIMARY KEY (id);
SELECT lww.create_sink('loose', 'loose');
SELECT lww.create_sink('loose', 'loose', version_columns => '{version}');
SELECT lww.create_sink('loose', 'loose', version_columns => '{doc}');
SELECT lww.create_sink('loose', 'loose', version_columns => '{id}');

CREATE UNLOGGED TABLE unlogged (id int PRIMARY KEY, ver int);
SELECT lww.create_sink('unlogged', 'unlogged', version_columns => '{ver}');
SELECT lww.create_sink('view', 'lww.status', version_columns => '{lag}');

-- alter_sink takes the same arguments, and checks them in the same way.
SELECT lww.create_sink('loose', 'loose', version_columns => '{ver}');
SELECT lww.create_sink('loose', 'loose', version_columns => '{ver}');
SELECT lww.alter_sink('loose', columns => '{"colour": "value.colour"}');
SELECT lww.alter_sink('loose', columns => '{"code": "code"}');
SELECT lww.alter_sink('loose', columns => '{"code": {"from": "value.code"}}');
SELECT lww.alter_sink('loose', deleted_when => 'value.op = d');
SELECT lww.alter_sink('loose', deleted_when => 'value.a OR value.b');
SELECT lww.alter_sink('loose', format => 'xml');
SELECT lww.alter_sink('loose', mode => 'merge');
SELECT lww.alter_sink('loose', on_error => 'ignore');
SELECT lww.alter_sink('loose', max_parked => -1);
SELECT lww.alter_sink('loose', topics => '{orders}');
SELECT lww.alter_sink('loose', server => 'nowhere', topics => '{orders}');
SELECT lww.alter_sink('no such', max_parked => 1);

-- What is not given stays, and an empty value clears.
SELECT lww.alter_sink('loose', deleted_when => 'value.gone', columns => '{"code": "key"}', max_parked => 5);
SELECT lww.alter_sink('loose', deleted_when => '');
SELECT target, key_columns, version_columns, columns, deleted_when, max_parked FROM lww.sinks WHERE name = 'loose';

-- A change that is rolled back leaves no trace in the compiled plan.
BEGIN;
SELECT lww.alter_sink('loose', columns => '{"code": "value.other"}');
SELECT lww.apply('loose', '{"id":1,"ver":1,"other":"from other"}', key => 'from key');
ROLLBACK;
SELECT lww.apply('loose', '{"id":1,"ver":1,"other":"from other"}', key => 'from key');
SELECT code FROM loose;

-- The sinks of one table agree on its key and version.
SELECT lww.create_sink('rival', 'loose', version_columns => '{code}');

-- A sink outlives its table only to say so.
DROP TABLE loose;
SELECT state, last_error FROM lww.status WHERE sink = 'loose';
SELECT lww.apply('loose', '{}');
SELECT lww.drop_sink('loose');
