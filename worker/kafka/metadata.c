/*
 * metadata.c
 *		Builds, searches and frees a Metadata.  metadata_fetch.c fills in the answers.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "kafka/metadata.h"

static void *
allocate_or_raise(size_t size)
{
	void *memory = calloc(1, size);

	if (memory == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	return memory;
}

Metadata *
metadata_create(void)
{
	return allocate_or_raise(sizeof(Metadata));
}

void
metadata_set_token(Metadata *metadata, const Token *token)
{
	metadata->token = memcpy(allocate_or_raise(token->size), token, token->size);
}

TopicMetadata *
metadata_add_topic(Metadata *metadata, const char *name)
{
	TopicMetadata *topic = metadata_find_topic(metadata, name);

	if (topic != NULL)
		return topic;
	topic = allocate_or_raise(sizeof(TopicMetadata));
	strlcpy(topic->name, name, sizeof(topic->name));
	topic->error = RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
	topic->next = metadata->topics;
	metadata->topics = topic;
	return topic;
}

TopicMetadata *
metadata_find_topic(const Metadata *metadata, const char *name)
{
	TopicMetadata *topic = metadata->topics;

	while (topic != NULL && strcmp(topic->name, name) != 0)
		topic = topic->next;
	return topic;
}

void
metadata_add_spot_check(TopicMetadata *topic, int32 partition, int64 offset)
{
	SpotCheck *check;

	if (offset < 0 || metadata_find_spot_check(topic, partition, offset) != NULL)
		return;
	check = allocate_or_raise(sizeof(SpotCheck));
	*check = (SpotCheck){.next = topic->spot_checks,
						 .partition = partition,
						 .offset = offset,
						 .found = NO_FINGERPRINT};
	topic->spot_checks = check;
}

SpotCheck *
metadata_find_spot_check(const TopicMetadata *topic, int32 partition, int64 offset)
{
	SpotCheck *check = topic->spot_checks;

	while (check != NULL && (check->partition != partition || check->offset != offset))
		check = check->next;
	return check;
}

bool
metadata_fail(Metadata *metadata, rd_kafka_resp_err_t error)
{
	if (metadata->error[0] == '\0')
		strlcpy(metadata->error, rd_kafka_err2str(error), sizeof(metadata->error));
	return false;
}

/*
 * The result is stored in the catalog, so it must never change.  PostgreSQL's hash functions use
 * no state of the server, so any thread may call them.
 */
uint64
fingerprint_hash(Bytes key, Bytes value, TimestampTz time)
{
	uint64 hash =
		hash_bytes_extended((const unsigned char *) (key.data ? key.data : ""), key.len, time);

	return hash_bytes_extended((const unsigned char *) (value.data ? value.data : ""), value.len,
							   hash);
}

void
metadata_free(Metadata *metadata)
{
	if (metadata == NULL)
		return;
	for (TopicMetadata *topic = metadata->topics, *next; topic != NULL; topic = next)
	{
		next = topic->next;
		for (SpotCheck *check; (check = topic->spot_checks) != NULL; free(check))
			topic->spot_checks = check->next;
		free(topic->partitions);
		free(topic);
	}
	free(metadata->all_names);
	free(metadata->token);
	free(metadata);
}
