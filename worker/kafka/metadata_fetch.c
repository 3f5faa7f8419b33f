/*
 * metadata_fetch.c
 *		Fills in a Metadata: partitions and offsets here, and the rest by admin.c and spot_check.c.
 */
#include "postgres.h"

#include "kafka/admin.h"
#include "kafka/client.h"
#include "kafka/metadata_fetch.h"
#include "kafka/spot_check.h"

/* Asks for the offsets that a group has committed, in place of a time. */
#define COMMITTED RD_KAFKA_OFFSET_STORED

/*
 * Takes the errors that the client has queued, and returns whether it says that all brokers are
 * down.  The last error is kept, since it says more than "timed out" would.  But one about a
 * sign-in or TLS is not replaced, since the lost connection that follows it says less.
 */
static bool
read_client_errors(rd_kafka_t *client, Metadata *metadata)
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
				 metadata->error_code != RD_KAFKA_RESP_ERR__AUTHENTICATION &&
				 metadata->error_code != RD_KAFKA_RESP_ERR__SSL)
		{
			metadata->error_code = error;
			strlcpy(metadata->error, rd_kafka_event_error_string(event), sizeof(metadata->error));
		}
		rd_kafka_event_destroy(event);
	}
	rd_kafka_queue_destroy(queue);
	return all_down;
}

static void
clear_error(Metadata *metadata)
{
	metadata->error_code = RD_KAFKA_RESP_ERR_NO_ERROR;
	metadata->error[0] = '\0';
}

/* Waits in growing steps, so that a refused connection is reported at once. */
static const rd_kafka_metadata_t *
request_topics(Metadata *metadata, rd_kafka_t *client)
{
	const rd_kafka_metadata_t *response = NULL;
	rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;

	read_client_errors(client, metadata);
	clear_error(metadata);
	for (int timeout = BROKER_TIMEOUT_MS / 32; timeout < BROKER_TIMEOUT_MS; timeout *= 2)
	{
		error = rd_kafka_metadata(client, metadata->wants_all_names, NULL, &response, timeout);
		if (error == RD_KAFKA_RESP_ERR_NO_ERROR)
		{
			clear_error(metadata);
			return response;
		}
		if (read_client_errors(client, metadata))
			break;
	}
	metadata_fail(metadata, error);
	return NULL;
}

static bool
note_partitions(TopicMetadata *topic, const rd_kafka_metadata_topic_t *described)
{
	topic->error = described->err;
	if (topic->error != RD_KAFKA_RESP_ERR_NO_ERROR || topic->partitions != NULL)
		return true;
	topic->partitions = calloc(described->partition_cnt + 1, sizeof(PartitionMetadata));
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
note_all_names(Metadata *metadata, const rd_kafka_metadata_t *response)
{
	size_t size = 1;
	char *end;

	for (int i = 0; i < response->topic_cnt; i++)
		size += strlen(response->topics[i].topic) + 1;
	end = metadata->all_names = calloc(size, 1);
	for (int i = 0; end != NULL && i < response->topic_cnt; i++)
		end = stpcpy(end, response->topics[i].topic) + 1;
	return end != NULL;
}

/* One request covers the topics that the client has a handle for. */
static bool
find_partitions(Metadata *metadata, rd_kafka_t *client)
{
	const rd_kafka_metadata_t *response;
	bool ok = true;

	for (TopicMetadata *topic = metadata->topics; topic != NULL; topic = topic->next)
		topic->handle = rd_kafka_topic_new(client, topic->name, NULL);
	response = request_topics(metadata, client);
	if (response == NULL)
		return false;
	for (int i = 0; ok && i < response->topic_cnt; i++)
	{
		TopicMetadata *topic = metadata_find_topic(metadata, response->topics[i].topic);

		ok = topic == NULL || note_partitions(topic, &response->topics[i]);
	}
	ok = ok && (!metadata->wants_all_names || note_all_names(metadata, response));
	rd_kafka_metadata_destroy(response);
	return ok || metadata_fail(metadata, RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE);
}

/* Looks up a time, or the beginning or the end, and stores it in that member of each partition. */
static bool
find_offsets(Metadata *metadata, rd_kafka_t *client, int64 wanted, size_t member)
{
	PartitionList *list = rd_kafka_topic_partition_list_new(16);
	rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
	TopicMetadata *topic;

	for (topic = metadata->topics; topic != NULL; topic = topic->next)
		for (int i = 0; i < topic->npartitions; i++)
			if (topic->partitions[i].answered)
				rd_kafka_topic_partition_list_add(list, topic->name, i)->offset = wanted;
	if (list->cnt > 0 && wanted == COMMITTED)
		error = rd_kafka_committed(client, list, BROKER_TIMEOUT_MS);
	else if (list->cnt > 0)
		error = rd_kafka_offsets_for_times(client, list, BROKER_TIMEOUT_MS);

	for (int i = 0; error == RD_KAFKA_RESP_ERR_NO_ERROR && i < list->cnt; i++)
	{
		const rd_kafka_topic_partition_t *found = &list->elems[i];
		PartitionMetadata *partition;

		if (topic == NULL || strcmp(topic->name, found->topic) != 0)
			topic = metadata_find_topic(metadata, found->topic);
		partition = &topic->partitions[found->partition];
		*(int64 *) ((char *) partition + member) = found->offset;
		if (found->err != RD_KAFKA_RESP_ERR_NO_ERROR ||
			(member != offsetof(PartitionMetadata, sought) && found->offset < 0))
			partition->answered = false;
	}
	rd_kafka_topic_partition_list_destroy(list);
	return error == RD_KAFKA_RESP_ERR_NO_ERROR || metadata_fail(metadata, error);
}

/*
 * The order matters.  The end is found before a time is sought, so that it can stand in where no
 * record is that late.  Spot checks and ids come after both: if the log is still the old one then,
 * the offsets that we have found are of that log too.
 */
void
metadata_fetch(Metadata *metadata, rd_kafka_t *client)
{
	size_t sought = offsetof(PartitionMetadata, sought);
	bool ok = find_partitions(metadata, client) &&
			  find_offsets(metadata, client, RD_KAFKA_OFFSET_BEGINNING,
						   offsetof(PartitionMetadata, start)) &&
			  find_offsets(metadata, client, RD_KAFKA_OFFSET_END, offsetof(PartitionMetadata, end));

	if (ok && metadata->wants_time)
		ok = find_offsets(metadata, client, metadata->time_ms, sought);
	if (ok && metadata->wants_group)
		ok = admin_fetch_members(metadata, client) &&
			 find_offsets(metadata, client, COMMITTED, sought);
	if (ok && spot_checks_run(metadata, client) && admin_fetch_ids(metadata, client))
		admin_fetch_settings(metadata, client);

	for (TopicMetadata *topic = metadata->topics; topic != NULL; topic = topic->next)
		if (topic->handle != NULL)
			rd_kafka_topic_destroy(topic->handle);
}
