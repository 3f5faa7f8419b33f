/*
 * metadata.h
 *		Questions to a Kafka cluster about some topics, and its answers: which partitions they
 *		have, and where each starts and ends.
 *
 * The main thread fills in the questions, and the metadata thread the answers.  Since a Metadata
 * passes between threads, it is in malloc's memory, and has one owner at a time.
 */
#ifndef LWW_METADATA_H
#define LWW_METADATA_H

#include "catalog/offsets.h"
#include "decode/record.h"
#include "kafka/oauth.h"
#include "kafka/options.h"

#define TOPIC_NAME_SIZE 250

typedef struct PartitionMetadata
{
	bool answered; /* false while it has no leader */
	int64 start;
	int64 end;    /* below any open transaction */
	int64 sought; /* at time_ms, or the group's offset; negative if there is none */
} PartitionMetadata;

/* Asks for the fingerprint of the first record at or after an offset. */
typedef struct SpotCheck
{
	struct SpotCheck *next;
	int32 partition;
	int64 offset;
	bool answered; /* false if the offset is outside the log */
	Fingerprint found;
} SpotCheck;

typedef struct TopicMetadata
{
	struct TopicMetadata *next;

	/* The questions. */
	char name[TOPIC_NAME_SIZE];
	bool wants_settings;
	SpotCheck *spot_checks;

	/* The answers. */
	rd_kafka_resp_err_t error;
	pg_uuid_t id; /* zero if it is not known */
	int npartitions;
	PartitionMetadata *partitions;
	bool has_settings; /* false too if we may not see them */
	bool is_compacted;
	int64 delete_retention_ms;

	rd_kafka_topic_t *handle; /* only during metadata_fetch */
} TopicMetadata;

typedef struct Metadata
{
	/* The questions. */
	TopicMetadata *topics;
	Token *token; /* to sign in with, or NULL */
	bool wants_all_names;
	bool wants_time;
	int64 time_ms;
	bool wants_group; /* ask about the group that the thread was started with */

	/* The answers, besides those in the topics. */
	char error[512];                /* empty unless the fetch as a whole has failed */
	rd_kafka_resp_err_t error_code; /* of that error, if the client has reported one */
	char *all_names;                /* NUL-terminated names; an empty one ends them */
	bool group_has_members;
	int64 spot_checks_us; /* how long the spot checks took */
} Metadata;

/* For the main thread.  Adding a topic or a spot check that is there already adds nothing. */
extern Metadata *metadata_create(void);
extern TopicMetadata *metadata_add_topic(Metadata *metadata, const char *name);
extern void metadata_set_token(Metadata *metadata, const Token *token);
extern void metadata_add_spot_check(TopicMetadata *topic, int32 partition, int64 offset);

/* For any thread. */
extern TopicMetadata *metadata_find_topic(const Metadata *metadata, const char *name);
extern SpotCheck *metadata_find_spot_check(const TopicMetadata *topic, int32 partition,
										   int64 offset);
extern void metadata_free(Metadata *metadata);

/* Notes the error, unless the Metadata has one already.  Returns false. */
extern bool metadata_fail(Metadata *metadata, rd_kafka_resp_err_t error);

/* The hash by which a Fingerprint knows its record. */
extern uint64 fingerprint_hash(Bytes key, Bytes value, TimestampTz time);

#endif
