/*
 * topics.c
 *		Which topics a sink reads, and what a session can find out about them.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "regex/regex.h"
#include "utils/builtins.h"

#include "kafka/topics.h"
#include "kafka/versions.h"

#define TOPIC_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static bool
is_valid_name(const char *name)
{
	size_t len = strlen(name);

	return len > 0 && len < TOPIC_NAME_SIZE && strspn(name, TOPIC_NAME_CHARACTERS) == len;
}

/* Kafka's own topics start with two underscores, and only a pattern that does so gets them. */
static bool
pattern_matches(const char *pattern, const char *name)
{
	return RE_compile_and_execute(cstring_to_text(pattern), (char *) name, strlen(name),
								  REG_ADVANCED | REG_NOSUB, C_COLLATION_OID, 0, NULL) &&
		   (strncmp(name, "__", 2) != 0 || strncmp(pattern, "^__", 3) == 0);
}

void
topics_check(List *entries)
{
	List *seen = NIL;
	ListCell *cell;

	foreach (cell, entries)
	{
		char *entry = lfirst(cell);

		if (topic_is_pattern(entry))
			pattern_matches(entry, "");
		else if (!is_valid_name(entry))
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid topic name \"%s\"", entry),
				errhint(
					"A name has up to %d letters, digits, dots, hyphens and underscores. A pattern starts with ^.",
					TOPIC_NAME_SIZE - 1));
		if (strings_contain(seen, entry))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("topic \"%s\" is listed twice", entry));
		seen = lappend(seen, entry);
	}
}

bool
topics_have_pattern(List *entries)
{
	ListCell *cell;

	foreach (cell, entries)
		if (topic_is_pattern(lfirst(cell)))
			return true;
	return false;
}

bool
topics_include(List *entries, const char *topic)
{
	ListCell *cell;

	foreach (cell, entries)
		if (topic_is_pattern(lfirst(cell))
				? is_valid_name(topic) && pattern_matches(lfirst(cell), topic)
				: strcmp(lfirst(cell), topic) == 0)
			return true;
	return false;
}

void
topics_check_read_by(const Sink *sink, const char *topic)
{
	if (!topics_include(sink->topics, topic))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("sink \"%s\" does not read topic \"%s\"", sink->name, topic));
}

List *
topics_expand(List *entries, const Metadata *metadata)
{
	const char *all =
		metadata != NULL && metadata->all_names != NULL && topics_have_pattern(entries)
			? metadata->all_names
			: "";
	List *names = NIL;
	ListCell *cell;

	foreach (cell, entries)
		if (!topic_is_pattern(lfirst(cell)))
			names = lappend(names, pstrdup(lfirst(cell)));
	for (const char *name = all; *name != '\0'; name += strlen(name) + 1)
		if (topics_include(entries, name) && !strings_contain(entries, name))
			names = lappend(names, pstrdup(name));
	return names;
}

/*
 * Returns a plain sentence to put before librdkafka's or OpenSSL's message, which names the cause
 * only to those who know these libraries.
 */
static const char *
likely_cause(const Metadata *metadata)
{
	const char *error = metadata->error;

	if (strstr(error, "certificate verify failed") != NULL)
		return "the broker's certificate is not trusted, or not for that host. ";
	if (strstr(error, " alert ") != NULL &&
		(strstr(error, "certificate") != NULL || strstr(error, "unknown ca") != NULL))
		return "the broker wants a client certificate, and ours is missing or not accepted. ";
	if (strstr(error, "ssl.key") != NULL || strstr(error, "ssl.certificate") != NULL)
		return "the client certificate, its key or the key's password is wrong. ";
	if (metadata->error_code != RD_KAFKA_RESP_ERR__AUTHENTICATION)
		return "";
	if (strstr(error, "SCRAM") != NULL && strstr(error, "invalid credentials") != NULL &&
		!HAS_STRICT_SCRAM)
		return "the broker refused the user name and password; or, for SCRAM, Kafka 4 needs librdkafka 2.6.1, and this server has an older one. ";
	return strstr(error, "handshake failed") != NULL
			   ? "the broker does not offer that SASL mechanism. "
			   : "the broker refused the user name and password, or the token. ";
}

char *
metadata_problem(const Metadata *metadata, const KafkaOptions *options)
{
	if (metadata->error[0] == '\0')
		return NULL;
	return psprintf("could not reach the brokers of server \"%s\" (%s): %s%s", options->server,
					options_get(options, "bootstrap.servers"), likely_cause(metadata),
					options_redact(options, metadata->error));
}

char *
topic_problem(const TopicMetadata *topic, const KafkaOptions *options)
{
	if (topic_is_absent(topic))
		return psprintf("topic \"%s\" does not exist on server \"%s\"", topic->name,
						options->server);
	if (topic->error != RD_KAFKA_RESP_ERR_NO_ERROR)
		return psprintf("could not read topic \"%s\": %s", topic->name,
						rd_kafka_err2str(topic->error));
	for (int i = 0; i < topic->npartitions; i++)
		if (!topic->partitions[i].answered)
			return psprintf("no broker leads partition %d of topic \"%s\"", i, topic->name);
	return NULL;
}

Metadata *
topics_prepare_metadata(MetadataThread *thread, List *entries)
{
	Metadata *metadata = metadata_thread_prepare(thread);
	List *names;
	ListCell *cell;

	if (topics_have_pattern(entries))
	{
		metadata->wants_all_names = true;
		metadata_thread_send_and_wait(thread);
		if (metadata->error[0] != '\0')
			return metadata;
	}
	names = topics_expand(entries, metadata);
	metadata = metadata_thread_prepare(thread);
	foreach (cell, names)
		metadata_add_topic(metadata, lfirst(cell));
	return metadata;
}

Metadata *
topics_fetch_metadata(const KafkaOptions *options, List *entries)
{
	MetadataThread *thread = metadata_thread_start(options, options->group);
	Metadata *metadata = topics_prepare_metadata(thread, entries);
	char *problem;

	if (metadata->topics != NULL)
		metadata_thread_send_and_wait(thread);
	problem = metadata_problem(metadata, options);
	for (TopicMetadata *topic = metadata->topics; topic != NULL && problem == NULL;
		 topic = topic->next)
		problem = topic_problem(topic, options);
	if (problem != NULL)
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE), errmsg("%s", problem));
	return metadata;
}

const PartitionMetadata *
topic_partition(const TopicMetadata *topic, int32 partition)
{
	if (partition < 0 || partition >= topic->npartitions)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("topic \"%s\" has no partition %d", topic->name, partition),
				errdetail("Its partitions are 0 to %d.", topic->npartitions - 1));
	return &topic->partitions[partition];
}
