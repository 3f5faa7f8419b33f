\pset format unaligned
\pset tuples_only on
-- A server may have only a registry, for a sink that lww.apply feeds.
CREATE SERVER only_registry FOREIGN DATA WRAPPER lww_kafka OPTIONS ("schema.registry.url" 'http://127.0.0.1:1/, http://127.0.0.1:2');
CREATE TABLE registered (id int PRIMARY KEY, ver int);
SELECT lww.create_sink('registered', 'registered', version_columns => '{ver}', format => 'avro', server => 'only_registry');
SELECT lww.alter_sink('registered', topics => '{orders}');

\set VERBOSITY terse
ALTER SERVER only_registry OPTIONS (SET "schema.registry.url" 'file:///etc/passwd');
ALTER SERVER only_registry OPTIONS (SET "schema.registry.url" 'https://user:secret@127.0.0.1');
ALTER SERVER only_registry OPTIONS (SET "schema.registry.url" '');
ALTER SERVER only_registry OPTIONS (ADD "schema.registry.timeout.ms" 'soon');
ALTER SERVER only_registry OPTIONS (ADD "schema.registry.bearer.auth.token" 'abc');
CREATE USER MAPPING FOR PUBLIC SERVER only_registry OPTIONS ("schema.registry.basic.auth.user.info" 'no colon');
CREATE USER MAPPING FOR PUBLIC SERVER only_registry OPTIONS ("schema.registry.bearer.auth.token" e'abc\r\nHost: other');
