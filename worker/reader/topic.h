/*
 * topic.h
 *		What one sink's reader knows about a topic, and about each of its partitions.
 */
#ifndef LWW_TOPIC_H
#define LWW_TOPIC_H

#include "catalog/offsets.h"

typedef struct Partition
{
	/*
	 * What is committed.  Its offset is -1 if nothing is stored yet.  Its anchor and its topic id
	 * may be newer than the stored ones, and are written when the offset next moves.
	 */
	PartitionOffset stored;

	int64 read; /* the offset after the last that has been fetched */
	int64 end;  /* as last heard from the brokers, or -1 */
	int64 goal; /* what the end was at the reader's goal_request */

	bool assigned;  /* to a consumer */
	bool throttled; /* it counts as assigned, but is not fetched for now */

	TimestampTz complete_until; /* all that it had at this time has been committed */
	TimestampTz read_through;   /* all that it had at this time has been fetched */

	/* For noticing that compaction has dropped a delete. */
	TimestampTz unread_since; /* as in a PartitionOffset, but for "read" */
	int64 missed_until;       /* its end when it was assigned, if it had been read before */

	/* For the metadata refresh that is under way. */
	PartitionOffset at_refresh; /* "stored" as it was when that began */
	bool is_spot_checked;
	Fingerprint next_anchor; /* replaces the anchor, if the spot check passes */

	void *gate_state; /* the gate's own; NULL at first */
} Partition;

typedef struct Topic
{
	char *name;
	struct Reader *reader;
	struct SharedConsumer *consumer; /* NULL until the topic is fetched */
	int npartitions;
	Partition *partitions; /* this array moves when the topic gains partitions */

	/* The topic's settings in Kafka, if we may see them. */
	bool has_settings;
	bool is_compacted;
	int64 delete_retention_ms;
} Topic;

#define for_each_partition(partition, topic)                                                       \
	for (Partition * (partition) = (topic)->partitions;                                            \
		 (partition) < (topic)->partitions + (topic)->npartitions; (partition)++)

#endif
