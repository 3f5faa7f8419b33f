/*
 * topics.c
 *		Which topics a sink reads, and where in them it starts.
 */
#include "postgres.h"

#include "catalog/offsets.h"
#include "kafka/surveyor.h"
#include "topics.h"

#define TOPIC_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

void
topics_check(const Sink *sink)
{
	List *seen = NIL;
	ListCell *cell;

	foreach (cell, sink->topics)
	{
		char *name = lfirst(cell);
		size_t len = strlen(name);

		if (len == 0 || len >= TOPIC_NAME_SIZE || strspn(name, TOPIC_NAME_CHARACTERS) != len)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid topic name \"%s\"", name),
					errhint("A name has up to %d letters, digits, dots, hyphens and underscores.",
							TOPIC_NAME_SIZE - 1));
		if (strings_contain(seen, name))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("topic \"%s\" is listed twice", name));
		seen = lappend(seen, name);
	}
}

bool
topics_include(const Sink *sink, const char *topic)
{
	return strings_contain(sink->topics, topic);
}

char *
topic_problem(const Survey *survey, const SurveyTopic *topic, const KafkaOptions *options)
{
	if (survey->error[0] != '\0')
		return psprintf("could not reach the brokers of server \"%s\" (%s): %s", options->server,
						options_get(options, "bootstrap.servers"),
						options_redact(options, survey->error));
	if (topic->error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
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

/* The survey lasts as long as the current memory context. */
static Survey *
survey_topics(const KafkaOptions *options, List *topics)
{
	Surveyor *surveyor = surveyor_start(options);
	Survey *survey = surveyor_prepare(surveyor);
	ListCell *cell;

	foreach (cell, topics)
		survey_add_topic(survey, lfirst(cell));
	surveyor_send_and_wait(surveyor);
	return survey;
}

List *
topics_resolve_start(const Sink *sink, List *topics, const char *start_from, bool must_succeed)
{
	bool is_latest = strcmp(start_from, "latest") == 0;
	List *positions = NIL;
	KafkaOptions *options;
	Survey *survey;

	if (!is_latest && strcmp(start_from, "earliest") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("start_from \"%s\" is not supported", start_from),
				errhint("It can be \"earliest\" or \"latest\"."));
	if (topics == NIL)
		return NIL;

	options = options_load(sink->server, sink->owner);
	survey = survey_topics(options, topics);
	for (SurveyTopic *topic = survey->topics; topic != NULL; topic = topic->next)
	{
		char *problem = topic_problem(survey, topic, options);

		/* Of a topic that is yet to be made, every record is later than now. */
		bool is_absent =
			survey->error[0] == '\0' && topic->error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;

		if (problem != NULL && !is_absent && (must_succeed || is_latest))
			ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE), errmsg("%s", problem),
					errdetail("The brokers must say where \"%s\" is.", start_from));
		if (problem != NULL)
			ereport(WARNING, errmsg("%s", problem), errdetail("The sink will keep trying."));
		if (survey->error[0] != '\0')
			break;
		for (int i = 0; problem == NULL && i < topic->npartitions; i++)
			positions = lappend(positions, position_make(pstrdup(topic->name), i,
														 is_latest ? topic->partitions[i].end
																   : topic->partitions[i].start));
	}
	return positions;
}

SurveyPartition
topics_find_partition(const Sink *sink, const char *name, int32 partition)
{
	KafkaOptions *options = options_load(sink->server, sink->owner);
	Survey *survey = survey_topics(options, list_make1((char *) name));
	char *problem = topic_problem(survey, survey->topics, options);

	if (problem != NULL)
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE), errmsg("%s", problem));
	if (partition < 0 || partition >= survey->topics->npartitions)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("topic \"%s\" has no partition %d", name, partition),
				errdetail("Its partitions are 0 to %d.", survey->topics->npartitions - 1));
	return survey->topics->partitions[partition];
}
