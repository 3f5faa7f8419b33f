/*
 * metadata.h
 *		Asks a cluster which partitions some topics have, and where each starts and ends.
 *
 * A Survey passes between threads, so it is in malloc's memory, and has one owner at a time.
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
	int64 sought; /* at the survey's time or in its group; negative if there is none */
} PartitionMetadata;

/* Reads the first record at or after an offset. */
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
	char name[TOPIC_NAME_SIZE];
	bool wants_settings;
	SpotCheck *spot_checks;

	rd_kafka_resp_err_t error;
	pg_uuid_t id; /* zero if it is not known */
	int npartitions;
	PartitionMetadata *partitions;
	bool has_settings; /* false too if we may not see them */
	bool is_compacted;
	int64 delete_retention_ms;

	rd_kafka_topic_t *handle; /* only while the survey is carried out */
} TopicMetadata;

typedef struct Metadata
{
	TopicMetadata *topics;
	Token *token; /* to sign in with, or NULL */
	bool wants_all_names;
	bool wants_time;
	int64 time_ms;
	bool wants_group; /* the one that the surveyor was started with */

	char error[512];                /* empty unless the survey as a whole has failed */
	rd_kafka_resp_err_t error_code; /* the kind of that error, if the client has reported it */
	char *all_names;                /* each terminated, and an empty one last */
	bool group_has_members;
	int64 spot_checks_us;
} Metadata;

/* For the main thread.  Adding what is there already returns that. */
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
