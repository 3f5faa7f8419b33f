/*
 * inquiry.c
 *		Answers a survey: partitions and offsets here, the rest in admin.c and probe.c.
 */
#include "postgres.h"

#include "kafka/inquiry.h"

/* Asks for the offsets that a group has committed, in place of a time. */
#define COMMITTED RD_KAFKA_OFFSET_STORED

/*
 * Keeps the client's last complaint, which says more than "timed out"; but one about a sign-in or
 * TLS stays, as the lost connection that follows it says less.  Is no broker left?
 */
static bool
read_complaints(rd_kafka_t *client, Survey *survey)
{
	rd_kafka_queue_t *queue = rd_kafka_queue_get_main(client);
	rd_kafka_event_t *event;
	bool all_down = false;

	while ((event = rd_kafka_queue_poll(queue, 0)) != NULL)
	{
		rd_kafka_resp_err_t error = rd_kafka_event_error(event);

		if (error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
			all_down = true;
		else if (error != RD_KAFKA_RESP_ERR_NO_ERROR &&
				 survey->complaint != RD_KAFKA_RESP_ERR__AUTHENTICATION &&
				 survey->complaint != RD_KAFKA_RESP_ERR__SSL)
		{
			survey->complaint = error;
			strlcpy(survey->error, rd_kafka_event_error_string(event), sizeof(survey->error));
		}
		rd_kafka_event_destroy(event);
	}
	rd_kafka_queue_destroy(queue);
	return all_down;
}

static void
forget_complaints(Survey *survey)
{
	survey->complaint = RD_KAFKA_RESP_ERR_NO_ERROR;
	survey->error[0] = '\0';
}

bool
survey_fail(Survey *survey, rd_kafka_resp_err_t error)
{
	if (survey->error[0] == '\0')
		strlcpy(survey->error, rd_kafka_err2str(error), sizeof(survey->error));
	return false;
}

/* Waits in growing steps, so that a refused connection is reported at once. */
static const rd_kafka_metadata_t *
fetch_metadata(Survey *survey, rd_kafka_t *client)
{
	const rd_kafka_metadata_t *metadata = NULL;
	rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;

	read_complaints(client, survey);
	forget_complaints(survey);
	for (int timeout = REQUEST_TIMEOUT_MS / 32; timeout < REQUEST_TIMEOUT_MS; timeout *= 2)
	{
		error = rd_kafka_metadata(client, survey->wants_all_names, NULL, &metadata, timeout);
		if (error == RD_KAFKA_RESP_ERR_NO_ERROR)
		{
			forget_complaints(survey);
			return metadata;
		}
		if (read_complaints(client, survey))
			break;
	}
	survey_fail(survey, error);
	return NULL;
}

static bool
note_partitions(SurveyTopic *topic, const rd_kafka_metadata_topic_t *described)
{
	topic->error = described->err;
	if (topic->error != RD_KAFKA_RESP_ERR_NO_ERROR || topic->partitions != NULL)
		return true;
	topic->partitions = calloc(described->partition_cnt + 1, sizeof(SurveyPartition));
	if (topic->partitions == NULL)
		return false;
	topic->npartitions = described->partition_cnt;
	for (int i = 0; i < described->partition_cnt; i++)
	{
		const rd_kafka_metadata_partition_t *partition = &described->partitions[i];

		if (partition->id >= 0 && partition->id < topic->npartitions)
			topic->partitions[partition->id].answered = partition->leader >= 0;
	}
	return true;
}

static bool
note_all_names(Survey *survey, const rd_kafka_metadata_t *metadata)
{
	size_t size = 1;
	char *end;

	for (int i = 0; i < metadata->topic_cnt; i++)
		size += strlen(metadata->topics[i].topic) + 1;
	end = survey->all_names = calloc(size, 1);
	for (int i = 0; end != NULL && i < metadata->topic_cnt; i++)
		end = stpcpy(end, metadata->topics[i].topic) + 1;
	return end != NULL;
}

/* One request covers the topics that the client has a handle for. */
static bool
find_partitions(Survey *survey, rd_kafka_t *client)
{
	const rd_kafka_metadata_t *metadata;
	bool ok = true;

	for (SurveyTopic *topic = survey->topics; topic != NULL; topic = topic->next)
		topic->handle = rd_kafka_topic_new(client, topic->name, NULL);
	metadata = fetch_metadata(survey, client);
	if (metadata == NULL)
		return false;
	for (int i = 0; ok && i < metadata->topic_cnt; i++)
	{
		SurveyTopic *topic = survey_find_topic(survey, metadata->topics[i].topic);

		ok = topic == NULL || note_partitions(topic, &metadata->topics[i]);
	}
	ok = ok && (!survey->wants_all_names || note_all_names(survey, metadata));
	rd_kafka_metadata_destroy(metadata);
	return ok || survey_fail(survey, RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE);
}

/* Looks up a time, or the beginning or the end, and stores it in that member of each partition. */
static bool
find_offsets(Survey *survey, rd_kafka_t *client, int64 wanted, size_t member)
{
	PartitionList *list = rd_kafka_topic_partition_list_new(16);
	rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
	SurveyTopic *topic;

	for (topic = survey->topics; topic != NULL; topic = topic->next)
		for (int i = 0; i < topic->npartitions; i++)
			if (topic->partitions[i].answered)
				rd_kafka_topic_partition_list_add(list, topic->name, i)->offset = wanted;
	if (list->cnt > 0 && wanted == COMMITTED)
		error = rd_kafka_committed(client, list, REQUEST_TIMEOUT_MS);
	else if (list->cnt > 0)
		error = rd_kafka_offsets_for_times(client, list, REQUEST_TIMEOUT_MS);

	for (int i = 0; error == RD_KAFKA_RESP_ERR_NO_ERROR && i < list->cnt; i++)
	{
		const rd_kafka_topic_partition_t *found = &list->elems[i];
		SurveyPartition *partition;

		if (topic == NULL || strcmp(topic->name, found->topic) != 0)
			topic = survey_find_topic(survey, found->topic);
		partition = &topic->partitions[found->partition];
		*(int64 *) ((char *) partition + member) = found->offset;
		if (found->err != RD_KAFKA_RESP_ERR_NO_ERROR ||
			(member != offsetof(SurveyPartition, sought) && found->offset < 0))
			partition->answered = false;
	}
	rd_kafka_topic_partition_list_destroy(list);
	return error == RD_KAFKA_RESP_ERR_NO_ERROR || survey_fail(survey, error);
}

/*
 * The end is found before a time is sought, so that it can stand in for "no record that late".
 * Probes and ids come after both: a log that is still the old one then is the one we have measured.
 */
void
survey_carry_out(Survey *survey, rd_kafka_t *client)
{
	size_t sought = offsetof(SurveyPartition, sought);
	bool ok =
		find_partitions(survey, client) &&
		find_offsets(survey, client, RD_KAFKA_OFFSET_BEGINNING, offsetof(SurveyPartition, start)) &&
		find_offsets(survey, client, RD_KAFKA_OFFSET_END, offsetof(SurveyPartition, end));

	if (ok && survey->wants_time)
		ok = find_offsets(survey, client, survey->time_ms, sought);
	if (ok && survey->wants_group)
		ok = inquire_members(survey, client) && find_offsets(survey, client, COMMITTED, sought);
	if (ok && inquire_probes(survey, client) && inquire_ids(survey, client))
		inquire_settings(survey, client);

	for (SurveyTopic *topic = survey->topics; topic != NULL; topic = topic->next)
		if (topic->handle != NULL)
			rd_kafka_topic_destroy(topic->handle);
}
