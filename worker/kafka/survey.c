/*
 * survey.c
 *		Builds and frees Surveys.  inquiry.c answers them.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "kafka/survey.h"

static void *
allocate_or_raise(size_t size)
{
	void *memory = calloc(1, size);

	if (memory == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	return memory;
}

Survey *
survey_create(void)
{
	return allocate_or_raise(sizeof(Survey));
}

void
survey_set_token(Survey *survey, const Token *token)
{
	survey->token = memcpy(allocate_or_raise(token->size), token, token->size);
}

SurveyTopic *
survey_add_topic(Survey *survey, const char *name)
{
	SurveyTopic *topic = survey_find_topic(survey, name);

	if (topic != NULL)
		return topic;
	topic = allocate_or_raise(sizeof(SurveyTopic));
	strlcpy(topic->name, name, sizeof(topic->name));
	topic->error = RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
	topic->next = survey->topics;
	survey->topics = topic;
	return topic;
}

SurveyTopic *
survey_find_topic(const Survey *survey, const char *name)
{
	SurveyTopic *topic = survey->topics;

	while (topic != NULL && strcmp(topic->name, name) != 0)
		topic = topic->next;
	return topic;
}

void
survey_add_probe(SurveyTopic *topic, int32 partition, int64 offset)
{
	Probe *probe;

	if (offset < 0 || survey_find_probe(topic, partition, offset) != NULL)
		return;
	probe = allocate_or_raise(sizeof(Probe));
	*probe = (Probe){
		.next = topic->probes, .partition = partition, .offset = offset, .found = NO_FINGERPRINT};
	topic->probes = probe;
}

Probe *
survey_find_probe(const SurveyTopic *topic, int32 partition, int64 offset)
{
	Probe *probe = topic->probes;

	while (probe != NULL && (probe->partition != partition || probe->offset != offset))
		probe = probe->next;
	return probe;
}

/* Stored, so it must not change.  These hash functions use no state of the server's. */
uint64
fingerprint_hash(Bytes key, Bytes value, TimestampTz time)
{
	uint64 hash =
		hash_bytes_extended((const unsigned char *) (key.data ? key.data : ""), key.len, time);

	return hash_bytes_extended((const unsigned char *) (value.data ? value.data : ""), value.len,
							   hash);
}

void
survey_free(Survey *survey)
{
	if (survey == NULL)
		return;
	for (SurveyTopic *topic = survey->topics, *next; topic != NULL; topic = next)
	{
		next = topic->next;
		for (Probe *probe; (probe = topic->probes) != NULL; free(probe))
			topic->probes = probe->next;
		free(topic->partitions);
		free(topic);
	}
	free(survey->all_names);
	free(survey->token);
	free(survey);
}
