/*
 * admin.c
 *		Fetches the parts of a Metadata that need Kafka's administrative requests.
 */
#include "postgres.h"

#include "port/pg_bswap.h"

#include "kafka/admin.h"
#include "kafka/client.h"

/* An administrative request.  It times out by itself, so an answer always comes. */
typedef struct Request
{
	rd_kafka_queue_t *queue;
	rd_kafka_AdminOptions_t *options;
	rd_kafka_event_t *answer;
} Request;

static Request
request_begin(rd_kafka_t *client, rd_kafka_admin_op_t operation)
{
	Request request = {rd_kafka_queue_new(client), rd_kafka_AdminOptions_new(client, operation)};
	char unused[128];

	rd_kafka_AdminOptions_set_request_timeout(request.options, BROKER_TIMEOUT_MS, unused,
											  sizeof(unused));
	return request;
}

static bool
request_wait(Request *request, Metadata *metadata)
{
	request->answer = rd_kafka_queue_poll(request->queue, -1);
	return rd_kafka_event_error(request->answer) == RD_KAFKA_RESP_ERR_NO_ERROR ||
		   metadata_fail(metadata, rd_kafka_event_error(request->answer));
}

static void
request_end(Request *request)
{
	rd_kafka_event_destroy(request->answer);
	rd_kafka_AdminOptions_destroy(request->options);
	rd_kafka_queue_destroy(request->queue);
}

static void
note_settings(Metadata *metadata, const rd_kafka_ConfigResource_t *resource)
{
	TopicMetadata *topic = metadata_find_topic(metadata, rd_kafka_ConfigResource_name(resource));
	size_t count;
	const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resource, &count);

	if (topic == NULL || rd_kafka_ConfigResource_error(resource) != RD_KAFKA_RESP_ERR_NO_ERROR)
		return;
	topic->has_settings = true;
	for (size_t i = 0; i < count; i++)
	{
		const char *name = rd_kafka_ConfigEntry_name(entries[i]);
		const char *value = rd_kafka_ConfigEntry_value(entries[i]);

		if (value != NULL && strcmp(name, "cleanup.policy") == 0)
			topic->is_compacted = strstr(value, "compact") != NULL;
		if (value != NULL && strcmp(name, "delete.retention.ms") == 0)
			topic->delete_retention_ms = strtoll(value, NULL, 10);
	}
}

static bool
describe_topic(Metadata *metadata, rd_kafka_t *client, const TopicMetadata *topic)
{
	Request request = request_begin(client, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS);
	rd_kafka_ConfigResource_t *resource =
		rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic->name);
	const rd_kafka_ConfigResource_t **described = NULL;
	size_t count = 0;
	bool ok;

	rd_kafka_DescribeConfigs(client, &resource, 1, request.options, request.queue);
	rd_kafka_ConfigResource_destroy(resource);
	ok = request_wait(&request, metadata);
	if (ok)
		described = rd_kafka_DescribeConfigs_result_resources(
			rd_kafka_event_DescribeConfigs_result(request.answer), &count);
	if (count > 0)
		note_settings(metadata, described[0]);

	/* A broker that lacks the request has no compaction that we could know about. */
	if (rd_kafka_event_error(request.answer) == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE)
	{
		metadata->error[0] = '\0';
		ok = true;
	}
	request_end(&request);
	return ok;
}

bool
admin_fetch_settings(Metadata *metadata, rd_kafka_t *client)
{
	for (TopicMetadata *topic = metadata->topics; topic != NULL; topic = topic->next)
		if (topic->wants_settings && topic->npartitions > 0 &&
			!describe_topic(metadata, client, topic))
			return false;
	return true;
}

/*
 * We list the groups rather than describe ours, since a listing gives the state of groups of both
 * the classic and the newer protocol.
 */
bool
admin_fetch_members(Metadata *metadata, rd_kafka_t *client)
{
	Request request = request_begin(client, RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPS);
	const rd_kafka_ConsumerGroupListing_t **groups = NULL;
	char name[1024] = "";
	size_t size = sizeof(name);
	size_t count = 0;
	bool ok;

	rd_kafka_conf_get(rd_kafka_conf(client), "group.id", name, &size);
	rd_kafka_ListConsumerGroups(client, request.options, request.queue);
	ok = request_wait(&request, metadata);
	if (ok)
	{
		const rd_kafka_ListConsumerGroups_result_t *result =
			rd_kafka_event_ListConsumerGroups_result(request.answer);
		const rd_kafka_error_t **errors = rd_kafka_ListConsumerGroups_result_errors(result, &count);

		ok = count == 0 || metadata_fail(metadata, rd_kafka_error_code(errors[0]));
		groups = rd_kafka_ListConsumerGroups_result_valid(result, &count);
	}
	for (size_t i = 0; ok && i < count; i++)
	{
		rd_kafka_consumer_group_state_t state = rd_kafka_ConsumerGroupListing_state(groups[i]);

		if (strcmp(rd_kafka_ConsumerGroupListing_group_id(groups[i]), name) == 0)
			metadata->group_has_members = state != RD_KAFKA_CONSUMER_GROUP_STATE_EMPTY &&
										  state != RD_KAFKA_CONSUMER_GROUP_STATE_DEAD;
	}
	request_end(&request);
	return ok;
}

#if HAS_TOPIC_IDS
static void
note_id(Metadata *metadata, const rd_kafka_TopicDescription_t *description)
{
	TopicMetadata *topic =
		metadata_find_topic(metadata, rd_kafka_TopicDescription_name(description));
	const rd_kafka_Uuid_t *id = rd_kafka_TopicDescription_topic_id(description);
	uint64 halves[2];

	if (topic == NULL || id == NULL || rd_kafka_TopicDescription_error(description) != NULL)
		return;
	halves[0] = pg_hton64(rd_kafka_Uuid_most_significant_bits(id));
	halves[1] = pg_hton64(rd_kafka_Uuid_least_significant_bits(id));
	memcpy(&topic->id, halves, sizeof(halves));
}

/* A broker that is too old for ids gives zeros. */
bool
admin_fetch_ids(Metadata *metadata, rd_kafka_t *client)
{
	const rd_kafka_TopicDescription_t **described = NULL;
	rd_kafka_TopicCollection_t *topics;
	const char **names;
	Request request;
	size_t count = 0;
	bool ok;

	for (TopicMetadata *topic = metadata->topics; topic != NULL; topic = topic->next)
		count++;
	if (count == 0)
		return true;
	if ((names = malloc(count * sizeof(char *))) == NULL)
		return metadata_fail(metadata, RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE);
	count = 0;
	for (TopicMetadata *topic = metadata->topics; topic != NULL; topic = topic->next)
		names[count++] = topic->name;
	topics = rd_kafka_TopicCollection_of_topic_names(names, count);
	free(names);

	request = request_begin(client, RD_KAFKA_ADMIN_OP_DESCRIBETOPICS);
	rd_kafka_DescribeTopics(client, topics, request.options, request.queue);
	rd_kafka_TopicCollection_destroy(topics);
	if ((ok = request_wait(&request, metadata)))
		described = rd_kafka_DescribeTopics_result_topics(
			rd_kafka_event_DescribeTopics_result(request.answer), &count);
	for (size_t i = 0; ok && i < count; i++)
		note_id(metadata, described[i]);
	request_end(&request);
	return ok;
}
#else
bool
admin_fetch_ids(Metadata *metadata, rd_kafka_t *client)
{
	return true;
}
#endif
