/*
 * options.c
 *		Loads the options for a Kafka cluster, and turns them into librdkafka's configuration.
 */
#include "postgres.h"

#include <sys/stat.h>

#include "access/xlog.h"
#include "commands/dbcommands.h"
#include "commands/defrem.h"
#include "common/string.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "catalog/server.h"
#include "compat.h"
#include "kafka/allowed_options.h"
#include "kafka/options.h"
#include "kafka/security.h"

/* Our defaults, where they differ from librdkafka's.  An option overrides them. */
static const Property defaults[] = {
	{"client.id", "lww_sink"},
	{"check.crcs", "true"},
	{"socket.keepalive.enable", "true"},
	{"socket.nagle.disable", "true"},
	{"reconnect.backoff.max.ms", "2000"},
	{"fetch.error.backoff.ms", "200"},
	/* It is low because it counts compressed bytes, and a whole fetch is unpacked at once. */
	{"fetch.max.bytes", "1048576"},
	{"queued.min.messages", "50000"},
	{"queued.max.messages.kbytes", "32768"},
	/* No record may be too large to fetch, since it could then not even be parked. */
	{"receive.message.max.bytes", "2147483647"},
	/* Kerberos is librdkafka's default mechanism, and would run kinit through a shell. */
	{"sasl.mechanisms", "PLAIN"},
	{"allow.auto.create.topics", "false"},
	/* We store the offsets.  If one is out of range, the consumer must not jump to the end. */
	{"enable.auto.commit", "false"},
	{"enable.auto.offset.store", "false"},
	{"auto.offset.reset", "error"},
	{"enable.partition.eof", "true"},
	{"isolation.level", "read_committed"},
	{NULL},
};

/* If the value is refused, this destroys the configuration and raises. */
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
			option_flags(name) & IS_SECRET ? 0 : errdetail("%s.", pg_clean_ascii(error, 0)));
}

void
options_check_property(const char *name, const char *value)
{
	rd_kafka_conf_t *conf = rd_kafka_conf_new();

	conf_set(conf, name, value);
	rd_kafka_conf_destroy(conf);
}

/* Returns the times at which the named files last changed, so that a renewed one is noticed. */
static char *
file_change_times(const KafkaOptions *options)
{
	StringInfoData times;
	ListCell *cell;

	initStringInfo(&times);
	foreach (cell, options->options)
	{
		struct stat file;

		if ((option_flags(((DefElem *) lfirst(cell))->defname) & NAMES_FILE) &&
			stat(defGetString(lfirst(cell)), &file) == 0)
			appendStringInfo(&times, "%ld.%ld ", (long) file.st_ctim.tv_sec,
							 (long) file.st_ctim.tv_nsec);
	}
	return times.data;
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

	/* The wrapper's validator can be removed with ALTER FOREIGN DATA WRAPPER, so check again. */
	foreach (cell, options->options)
		option_check_place(((DefElem *) lfirst(cell))->defname, ON_SERVER | ON_MAPPING);
	options->file_times = file_change_times(options);
	options->options = security_complete_options(options->options);
	options->oauth = security_uses_oauth(options->options) ? palloc0(sizeof(TokenCache)) : NULL;
	return options;
}

KafkaOptions *
options_copy(const KafkaOptions *options)
{
	KafkaOptions *copy = palloc(sizeof(KafkaOptions));

	*copy = (KafkaOptions){pstrdup(options->server), copyObject(options->options),
						   pstrdup(options->group), pstrdup(options->file_times),
						   options->oauth != NULL ? palloc0(sizeof(TokenCache)) : NULL};
	return copy;
}

bool
options_equal(const KafkaOptions *a, const KafkaOptions *b)
{
	return strcmp(a->server, b->server) == 0 && equal(a->options, b->options) &&
		   strcmp(a->group, b->group) == 0 && strcmp(a->file_times, b->file_times) == 0;
}

const char *
options_get(const KafkaOptions *options, const char *name)
{
	return server_option(options->options, name);
}

rd_kafka_conf_t *
options_to_conf(const KafkaOptions *options, const Property *fixed)
{
	rd_kafka_conf_t *conf;
	ListCell *cell;

	/* Every client is made from this configuration, so none can get round the check. */
	security_check_options(options->server, options->options);

	conf = rd_kafka_conf_new();
	for (const Property *property = defaults; property->name != NULL; property++)
		conf_set(conf, property->name, property->value);
	foreach (cell, options->options)
		if (!(option_flags(((DefElem *) lfirst(cell))->defname) & NOT_FOR_LIBRDKAFKA))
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

		if (!(option_flags(((DefElem *) lfirst(cell))->defname) & IS_SECRET) || secret[0] == '\0')
			continue;
		for (char *at = result; (at = strstr(at, secret)) != NULL; at += strlen(secret))
			memset(at, '*', strlen(secret));
	}
	return pg_clean_ascii(result, 0);
}
