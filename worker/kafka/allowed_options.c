/*
 * allowed_options.c
 *		The list of the options that are allowed.
 *
 * Except for a schema registry's, the options are librdkafka's own properties.  Those that are not
 * listed could run a command, load a library or write a file as the server's operating system
 * user, or make a sink skip records.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "kafka/allowed_options.h"
#include "registry/registry.h"

static const struct
{
	const char *name;
	int flags;
} allowed[] = {
	{"bootstrap.servers", ON_SERVER},
	{"broker.address.family", ON_SERVER},
	{"check.crcs", ON_SERVER},
	{"client.id", ON_SERVER},
	{"client.rack", ON_SERVER},
	{"connections.max.idle.ms", ON_SERVER},
	{"debug", ON_SERVER},
	{"enable.ssl.certificate.verification", ON_SERVER | FOR_TLS},
	{"fetch.error.backoff.ms", ON_SERVER},
	{"fetch.max.bytes", ON_SERVER},
	{"fetch.min.bytes", ON_SERVER},
	{"fetch.wait.max.ms", ON_SERVER},
	{"group.id", ON_SERVER},
	{"https.ca.location", ON_SERVER | FOR_SASL | FOR_OAUTH | NAMES_FILE},
	{"https.ca.pem", ON_SERVER | FOR_SASL | FOR_OAUTH},
	{"max.partition.fetch.bytes", ON_SERVER},
	{"queued.max.messages.kbytes", ON_SERVER},
	{"queued.min.messages", ON_SERVER},
	{"reconnect.backoff.max.ms", ON_SERVER},
	{"reconnect.backoff.ms", ON_SERVER},
	{"sasl.mechanism", ON_SERVER | FOR_SASL},
	{"sasl.mechanisms", ON_SERVER | FOR_SASL},
	{OAUTH_OPTION("client.id"), ON_MAPPING | FOR_SASL | FOR_OAUTH},
	{OAUTH_OPTION("client.secret"), ON_MAPPING | FOR_SASL | FOR_OAUTH | IS_SECRET},
	{OAUTH_OPTION("extensions"), ON_SERVER | FOR_SASL | FOR_OAUTH},
	{OAUTH_OPTION("method"), ON_SERVER | FOR_SASL | FOR_OAUTH},
	{OAUTH_OPTION("scope"), ON_SERVER | FOR_SASL | FOR_OAUTH},
	{OAUTH_OPTION("token.endpoint.url"), ON_SERVER | FOR_SASL | FOR_OAUTH},
	{"sasl.password", ON_MAPPING | FOR_SASL | FOR_PASSWORD | IS_SECRET},
	{"sasl.username", ON_MAPPING | FOR_SASL | FOR_PASSWORD},
	{REGISTRY_OPTION("basic.auth.user.info"), ON_MAPPING | FOR_REGISTRY | IS_SECRET},
	{REGISTRY_OPTION("bearer.auth.token"), ON_MAPPING | FOR_REGISTRY | IS_SECRET},
	{REGISTRY_OPTION("ssl.ca.location"), ON_SERVER | FOR_REGISTRY | NAMES_FILE},
	{REGISTRY_OPTION("ssl.ca.pem"), ON_SERVER | FOR_REGISTRY},
	{REGISTRY_OPTION("ssl.certificate.pem"), ON_MAPPING | FOR_REGISTRY},
	{REGISTRY_OPTION("ssl.key.password"), ON_MAPPING | FOR_REGISTRY | IS_SECRET},
	{REGISTRY_OPTION("ssl.key.pem"), ON_MAPPING | FOR_REGISTRY | IS_SECRET},
	{REGISTRY_OPTION("timeout.ms"), ON_SERVER | FOR_REGISTRY},
	{REGISTRY_OPTION("url"), ON_SERVER | FOR_REGISTRY},
	{"security.protocol", ON_SERVER},
	{"socket.connection.setup.timeout.ms", ON_SERVER},
	{"socket.keepalive.enable", ON_SERVER},
	{"socket.receive.buffer.bytes", ON_SERVER},
	{"socket.timeout.ms", ON_SERVER},
	{"ssl.ca.location", ON_SERVER | FOR_TLS | NAMES_FILE},
	{"ssl.ca.pem", ON_SERVER | FOR_TLS},
	{"ssl.certificate.location", ON_MAPPING | FOR_TLS | NAMES_FILE},
	{"ssl.certificate.pem", ON_MAPPING | FOR_TLS},
	{"ssl.cipher.suites", ON_SERVER | FOR_TLS},
	{"ssl.crl.location", ON_SERVER | FOR_TLS | NAMES_FILE},
	{"ssl.endpoint.identification.algorithm", ON_SERVER | FOR_TLS},
	{"ssl.key.location", ON_MAPPING | FOR_TLS | NAMES_FILE},
	{"ssl.key.password", ON_MAPPING | FOR_TLS | IS_SECRET},
	{"ssl.key.pem", ON_MAPPING | FOR_TLS | IS_SECRET},
};

int
option_flags(const char *name)
{
	for (size_t i = 0; i < lengthof(allowed); i++)
		if (strcmp(allowed[i].name, name) == 0)
			return allowed[i].flags;
	return 0;
}

void
option_check_place(const char *name, int places)
{
	int flags = option_flags(name);
	StringInfoData names;

	if (flags & places)
		return;
	if (flags != 0)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"%s\" belongs in %s", name,
					   flags & ON_SERVER ? "the server" : "a user mapping"),
				flags & ON_MAPPING ? errdetail("Every role can read a server's options.") : 0);

	initStringInfo(&names);
	for (size_t i = 0; i < lengthof(allowed); i++)
		if (allowed[i].flags & places)
			appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "", allowed[i].name);
	ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
			errmsg("option \"%s\" is not allowed", name),
			names.len > 0 ? errhint("The options here are: %s.", names.data)
						  : errhint("Only servers and user mappings have options."));
}

bool
text_names_secret_option(const char *text)
{
	for (size_t i = 0; text != NULL && i < lengthof(allowed); i++)
		if ((allowed[i].flags & IS_SECRET) && strcasestr(text, allowed[i].name) != NULL)
			return true;
	return false;
}
