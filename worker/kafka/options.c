/*
 * options.c
 *		The lww_kafka wrapper's options.
 *
 * Beside a schema registry's, they are librdkafka's own properties, but only those listed here.
 * Others can run a command, load a library or write a file as the server's operating system user,
 * or break our promise.
 */
#include "postgres.h"

#include <sys/stat.h>

#include "access/reloptions.h"
#include "access/xlog.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_foreign_server.h"
#include "catalog/pg_user_mapping.h"
#include "commands/defrem.h"
#include "commands/dbcommands.h"
#include "common/string.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "catalog/server.h"
#include "compat.h"
#include "kafka/oauth.h"
#include "kafka/options.h"
#include "registry/registry.h"

#define ON_SERVER 1
#define ON_MAPPING 2
#define IS_SECRET 4
#define NAMES_FILE 8
#define OF_REGISTRY 16
#define OF_OAUTH 32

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
	{"enable.ssl.certificate.verification", ON_SERVER},
	{"fetch.error.backoff.ms", ON_SERVER},
	{"fetch.max.bytes", ON_SERVER},
	{"fetch.min.bytes", ON_SERVER},
	{"fetch.wait.max.ms", ON_SERVER},
	{"group.id", ON_SERVER},
	{"https.ca.location", ON_SERVER | OF_OAUTH | NAMES_FILE},
	{"https.ca.pem", ON_SERVER | OF_OAUTH},
	{"max.partition.fetch.bytes", ON_SERVER},
	{"queued.max.messages.kbytes", ON_SERVER},
	{"queued.min.messages", ON_SERVER},
	{"reconnect.backoff.max.ms", ON_SERVER},
	{"reconnect.backoff.ms", ON_SERVER},
	{"sasl.mechanism", ON_SERVER},
	{"sasl.mechanisms", ON_SERVER},
	{OAUTH_OPTION("client.id"), ON_MAPPING | OF_OAUTH},
	{OAUTH_OPTION("client.secret"), ON_MAPPING | OF_OAUTH | IS_SECRET},
	{OAUTH_OPTION("extensions"), ON_SERVER | OF_OAUTH},
	{OAUTH_OPTION("method"), ON_SERVER | OF_OAUTH},
	{OAUTH_OPTION("scope"), ON_SERVER | OF_OAUTH},
	{OAUTH_OPTION("token.endpoint.url"), ON_SERVER | OF_OAUTH},
	{"sasl.password", ON_MAPPING | IS_SECRET},
	{"sasl.username", ON_MAPPING},
	{REGISTRY_OPTION("basic.auth.user.info"), ON_MAPPING | OF_REGISTRY | IS_SECRET},
	{REGISTRY_OPTION("bearer.auth.token"), ON_MAPPING | OF_REGISTRY | IS_SECRET},
	{REGISTRY_OPTION("ssl.ca.location"), ON_SERVER | OF_REGISTRY | NAMES_FILE},
	{REGISTRY_OPTION("ssl.ca.pem"), ON_SERVER | OF_REGISTRY},
	{REGISTRY_OPTION("ssl.certificate.pem"), ON_MAPPING | OF_REGISTRY},
	{REGISTRY_OPTION("ssl.key.password"), ON_MAPPING | OF_REGISTRY | IS_SECRET},
	{REGISTRY_OPTION("ssl.key.pem"), ON_MAPPING | OF_REGISTRY | IS_SECRET},
	{REGISTRY_OPTION("timeout.ms"), ON_SERVER | OF_REGISTRY},
	{REGISTRY_OPTION("url"), ON_SERVER | OF_REGISTRY},
	{"security.protocol", ON_SERVER},
	{"socket.connection.setup.timeout.ms", ON_SERVER},
	{"socket.keepalive.enable", ON_SERVER},
	{"socket.receive.buffer.bytes", ON_SERVER},
	{"socket.timeout.ms", ON_SERVER},
	{"ssl.ca.location", ON_SERVER | NAMES_FILE},
	{"ssl.ca.pem", ON_SERVER},
	{"ssl.certificate.location", ON_MAPPING | NAMES_FILE},
	{"ssl.certificate.pem", ON_MAPPING},
	{"ssl.cipher.suites", ON_SERVER},
	{"ssl.crl.location", ON_SERVER | NAMES_FILE},
	{"ssl.endpoint.identification.algorithm", ON_SERVER},
	{"ssl.key.location", ON_MAPPING | NAMES_FILE},
	{"ssl.key.password", ON_MAPPING | IS_SECRET},
	{"ssl.key.pem", ON_MAPPING | IS_SECRET},
};

/* Where we differ from librdkafka, unless an option says otherwise. */
static const Property defaults[] = {
	{"client.id", "lww_sink"},
	{"check.crcs", "true"},
	{"socket.keepalive.enable", "true"},
	{"socket.nagle.disable", "true"},
	{"reconnect.backoff.max.ms", "2000"},
	{"fetch.error.backoff.ms", "200"},
	/* This counts compressed bytes, and all of a fetch is unpacked at once. */
	{"fetch.max.bytes", "1048576"},
	{"queued.min.messages", "50000"},
	{"queued.max.messages.kbytes", "32768"},
	/* A record that could not be fetched could not be parked either. */
	{"receive.message.max.bytes", "2147483647"},
	/* Kerberos is librdkafka's default mechanism, and would run kinit through a shell. */
	{"sasl.mechanisms", "PLAIN"},
	{"allow.auto.create.topics", "false"},
	/* The offsets are ours, and one that is lost must not become the end of the topic. */
	{"enable.auto.commit", "false"},
	{"enable.auto.offset.store", "false"},
	{"auto.offset.reset", "error"},
	{"enable.partition.eof", "true"},
	{"isolation.level", "read_committed"},
	{NULL},
};

PG_FUNCTION_INFO_V1(lww_validate_options);

static int
flags_of(const char *name)
{
	for (size_t i = 0; i < lengthof(allowed); i++)
		if (strcmp(allowed[i].name, name) == 0)
			return allowed[i].flags;
	return 0;
}

static void
check_place(const char *name, int place)
{
	int flags = flags_of(name);
	StringInfoData names;

	if (flags & place)
		return;
	if (flags != 0)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"%s\" belongs in %s", name,
					   flags & ON_SERVER ? "the server" : "a user mapping"),
				flags & ON_MAPPING ? errdetail("Every role can read a server's options.") : 0,
				errhidestmt(true));

	initStringInfo(&names);
	for (size_t i = 0; i < lengthof(allowed); i++)
		if (allowed[i].flags & place)
			appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "", allowed[i].name);
	ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
			errmsg("option \"%s\" is not allowed", name),
			names.len > 0 ? errhint("The options here are: %s.", names.data)
						  : errhint("Only servers and user mappings have options."),
			errhidestmt(true));
}

/* Destroys the configuration before it raises. */
static void
conf_set(rd_kafka_conf_t *conf, const char *name, const char *value)
{
	char error[256];

	if (rd_kafka_conf_set(conf, name, value, error, sizeof(error)) == RD_KAFKA_CONF_OK)
		return;
	rd_kafka_conf_destroy(conf);
	error[strcspn(error, "\n")] = '\0';
	ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
			errmsg("invalid value for option \"%s\"", name),
			flags_of(name) & IS_SECRET ? 0 : errdetail("%s.", pg_clean_ascii(error, 0)),
			errhidestmt(true));
}

static void
check_value(const char *name, const char *value)
{
	rd_kafka_conf_t *conf;

	if ((flags_of(name) & NAMES_FILE) && !has_privs_of_role(GetUserId(), ROLE_PG_READ_SERVER_FILES))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("only a role with the privileges of pg_read_server_files may set option \"%s\"",
				   name),
			errhint("Give the file's content in the matching \".pem\" option."), errhidestmt(true));
	if (strncmp(name, "sasl.mechanism", strlen("sasl.mechanism")) == 0 &&
		strcmp(value, "PLAIN") != 0 && strcmp(value, "SCRAM-SHA-256") != 0 &&
		strcmp(value, "SCRAM-SHA-512") != 0 && strcmp(value, "OAUTHBEARER") != 0)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
				errmsg("SASL mechanism \"%s\" is not supported", value),
				errhint("It can be PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER."),
				errhidestmt(true));

	if (flags_of(name) & OF_REGISTRY)
		registry_check_option(name, value);
	if (flags_of(name) & OF_OAUTH)
		oauth_check_option(name, value);
	if (flags_of(name) & (OF_REGISTRY | OF_OAUTH))
		return;
	conf = rd_kafka_conf_new();
	conf_set(conf, name, value);
	rd_kafka_conf_destroy(conf);
}

/* Its errors keep the statement out of the log, since that may hold a password. */
Datum
lww_validate_options(PG_FUNCTION_ARGS)
{
	KafkaOptions given = {.options = untransformRelOptions(PG_GETARG_DATUM(0))};
	Oid catalog = PG_GETARG_OID(1);
	int place = catalog == ForeignServerRelationId ? ON_SERVER
				: catalog == UserMappingRelationId ? ON_MAPPING
												   : 0;
	const char *brokers = options_get(&given, "bootstrap.servers");
	ListCell *cell;

	foreach (cell, given.options)
	{
		DefElem *option = lfirst(cell);

		check_place(option->defname, place);
		check_value(option->defname, defGetString(option));
	}
	if (place == ON_SERVER &&
		(brokers != NULL ? brokers[0] == '\0'
						 : options_get(&given, REGISTRY_OPTION("url")) == NULL))
		ereport(ERROR, errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
				errmsg("option \"bootstrap.servers\" is required"),
				errhint("Add OPTIONS (\"bootstrap.servers\" 'host:9092')."), errhidestmt(true));
	if (options_get(&given, "sasl.mechanism") != NULL &&
		options_get(&given, "sasl.mechanisms") != NULL)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("\"sasl.mechanism\" and \"sasl.mechanisms\" are the same option"),
				errhint("Give only one of them."), errhidestmt(true));
	PG_RETURN_VOID();
}

/* So that a certificate that has been renewed in place is picked up. */
static char *
stamp_files(const KafkaOptions *options)
{
	StringInfoData stamps;
	ListCell *cell;

	initStringInfo(&stamps);
	foreach (cell, options->options)
	{
		struct stat file;

		if ((flags_of(((DefElem *) lfirst(cell))->defname) & NAMES_FILE) &&
			stat(defGetString(lfirst(cell)), &file) == 0)
			appendStringInfo(&stamps, "%ld.%ld ", (long) file.st_ctim.tv_sec,
							 (long) file.st_ctim.tv_nsec);
	}
	return stamps.data;
}

static bool
uses_oauth(const KafkaOptions *options)
{
	const char *protocol = options_get(options, "security.protocol");
	const char *mechanism = options_get(options, "sasl.mechanism");

	if (mechanism == NULL)
		mechanism = options_get(options, "sasl.mechanisms");
	return protocol != NULL && pg_strncasecmp(protocol, "sasl", 4) == 0 && mechanism != NULL &&
		   strcmp(mechanism, "OAUTHBEARER") == 0;
}

KafkaOptions *
options_load(const char *name, Oid role)
{
	KafkaOptions *options = palloc(sizeof(KafkaOptions));
	ListCell *cell;

	*options = (KafkaOptions){pstrdup(name), server_options(name, role)};
	if (options_get(options, "bootstrap.servers") == NULL)
		ereport(ERROR, errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
				errmsg("server \"%s\" has no option \"bootstrap.servers\"", name));
	options->group = (char *) options_get(options, "group.id");
	if (options->group == NULL)
		options->group =
			psprintf("lww_sink." UINT64_FORMAT ".%s.%s.%s", GetSystemIdentifier(),
					 get_database_name(MyDatabaseId), GetUserNameFromId(role, false), name);

	/* The wrapper's validator could have been changed. */
	foreach (cell, options->options)
		check_place(((DefElem *) lfirst(cell))->defname, ON_SERVER | ON_MAPPING);
	options->file_stamps = stamp_files(options);
	options->oauth = uses_oauth(options) ? oauth_create() : NULL;
	return options;
}

KafkaOptions *
options_copy(const KafkaOptions *options)
{
	KafkaOptions *copy = palloc(sizeof(KafkaOptions));

	*copy = (KafkaOptions){pstrdup(options->server), copyObject(options->options),
						   pstrdup(options->group), pstrdup(options->file_stamps),
						   options->oauth != NULL ? oauth_create() : NULL};
	return copy;
}

bool
options_equal(const KafkaOptions *a, const KafkaOptions *b)
{
	return strcmp(a->server, b->server) == 0 && equal(a->options, b->options) &&
		   strcmp(a->group, b->group) == 0 && strcmp(a->file_stamps, b->file_stamps) == 0;
}

const char *
options_get(const KafkaOptions *options, const char *name)
{
	return server_option(options->options, name);
}

rd_kafka_conf_t *
options_to_conf(const KafkaOptions *options, const Property *fixed)
{
	rd_kafka_conf_t *conf = rd_kafka_conf_new();
	ListCell *cell;

	for (const Property *property = defaults; property->name != NULL; property++)
		conf_set(conf, property->name, property->value);
	foreach (cell, options->options)
		if (!(flags_of(((DefElem *) lfirst(cell))->defname) & (OF_REGISTRY | OF_OAUTH)))
			conf_set(conf, ((DefElem *) lfirst(cell))->defname, defGetString(lfirst(cell)));
	for (const Property *property = fixed; property->name != NULL; property++)
		conf_set(conf, property->name, property->value);
	return conf;
}

char *
options_redact(const KafkaOptions *options, const char *text)
{
	char *result = pstrdup(text);
	ListCell *cell;

	foreach (cell, options->options)
	{
		const char *secret = defGetString(lfirst(cell));

		if (!(flags_of(((DefElem *) lfirst(cell))->defname) & IS_SECRET) || secret[0] == '\0')
			continue;
		for (char *at = result; (at = strstr(at, secret)) != NULL; at += strlen(secret))
			memset(at, '*', strlen(secret));
	}
	return pg_clean_ascii(result, 0);
}
