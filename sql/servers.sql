\set SHOW_CONTEXT never

-- A server takes librdkafka's own property names, but only harmless ones.
CREATE SERVER shop FOREIGN DATA WRAPPER lww_kafka;
CREATE SERVER shop FOREIGN DATA WRAPPER lww_kafka OPTIONS ("bootstrap.servers" 'localhost:9092', "client.id" 'orders');
\set VERBOSITY terse
ALTER SERVER shop OPTIONS (ADD "sasl.kerberos.kinit.cmd" 'true');
ALTER SERVER shop OPTIONS (ADD "plugin.library.paths" 'libm');
ALTER SERVER shop OPTIONS (ADD "auto.offset.reset" 'latest');
ALTER SERVER shop OPTIONS (ADD "sasl.mechanism" 'GSSAPI');
ALTER SERVER shop OPTIONS (ADD "sasl.mechanism" 'PLAIN', ADD "sasl.mechanisms" 'OAUTHBEARER');
ALTER SERVER shop OPTIONS (ADD "security.protocol" 'telepathy');
\set VERBOSITY default

-- Secrets belong in a user mapping.
ALTER SERVER shop OPTIONS (ADD "sasl.password" 'secret');
CREATE USER MAPPING FOR CURRENT_USER SERVER shop OPTIONS ("sasl.username" 'sink', "sasl.password" 'secret');

-- To name a file is to read it.
CREATE ROLE regress_lww_operator;
GRANT USAGE ON FOREIGN DATA WRAPPER lww_kafka TO regress_lww_operator;
SET ROLE regress_lww_operator;
CREATE SERVER own FOREIGN DATA WRAPPER lww_kafka OPTIONS ("bootstrap.servers" 'localhost:9092', "ssl.ca.location" 'ca.pem');
RESET ROLE;
DROP OWNED BY regress_lww_operator;
DROP ROLE regress_lww_operator;

-- These are refused before any broker is asked.
CREATE TABLE fed (id int PRIMARY KEY, ver int);
SELECT lww.create_sink('fed', 'fed', 'shop', '{"my orders"}', version_columns => '{ver}', paused => true);
SELECT lww.create_sink('fed', 'fed', 'shop', '{orders}', version_columns => '{ver}', paused => true, start_from => 'soon');
DROP USER MAPPING FOR CURRENT_USER SERVER shop;
DROP SERVER shop;
