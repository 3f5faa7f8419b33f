-- The lists in a server's options are taken as people type them.
CREATE SERVER listed FOREIGN DATA WRAPPER lww_kafka OPTIONS (
	"schema.registry.url" 'https://one.example/ https://two.example, https://three.example,',
	"sasl.oauthbearer.extensions" ' pool=two words, cluster=a');

-- Each item is checked.
ALTER SERVER listed OPTIONS (SET "schema.registry.url" 'https://one.example two.example');
ALTER SERVER listed OPTIONS (SET "sasl.oauthbearer.extensions" 'pool=a, cluster');
DROP SERVER listed;
