/*
 * cluster.h
 *		A worker's connections to one lww_kafka server, which all its readers there share.
 *
 * There are consumers, which fetch records; and a metadata thread, which refreshes what the
 * readers know about their topics.  One refresh serves all the readers.
 */
#ifndef LWW_CLUSTER_H
#define LWW_CLUSTER_H

#include "kafka/consumer.h"
#include "kafka/metadata_thread.h"
#include "reader/topic.h"
#include "runtime/backoff.h"

#define REFRESH_INTERVAL_MS 2000

/*
 * A consumer that fetches topics for any number of sinks.  It can be at only one offset in a
 * partition, so two sinks that read the same topic never share one.
 */
typedef struct SharedConsumer
{
	Consumer *consumer;
	List *topics;
	TimestampTz starved_since; /* it has been behind, and delivered nothing, since then; or 0 */
} SharedConsumer;

/* Which of the partitions that are being fetched get a spot check in a refresh. */
typedef enum SpotChecks
{
	CHECK_NONE,
	CHECK_MOVED, /* those that have been read from since their last check */
	CHECK_ALL,
} SpotChecks;

typedef struct Refresh
{
	Metadata *metadata;   /* NULL unless a refresh is under way */
	uint64 request;       /* the worker's latest request number when the last one began */
	TimestampTz began_at; /* of the last one */
	SpotChecks checks;    /* what that does for a reader that no session is waiting for */
	TimestampTz next_at;
	TimestampTz next_checks_at;
	Backoff backoff;
} Refresh;

typedef struct Cluster
{
	MemoryContext context;
	const KafkaOptions *options;
	List *readers;
	List *consumers; /* of SharedConsumers */
	bool is_stalled; /* the worker should close the cluster, and start its sinks again */

	MetadataThread *thread;
	Refresh refresh;

	/* For group.c.  Only worker 0 has this consumer, which fetches nothing. */
	Consumer *group_consumer;
	bool offsets_have_moved;
	TimestampTz offsets_copied_at;
} Cluster;

extern Cluster *cluster_open(const KafkaOptions *options);

/* Its readers must have been destroyed. */
extern void cluster_close(Cluster *cluster);

/* Starts fetching partitions of the topic, from a List of PartitionOffsets. */
extern void cluster_assign(Cluster *cluster, Topic *topic, List *offsets);

/* Stops fetching the topic for good. */
extern void cluster_unassign(Topic *topic);

/* Stops fetching a partition for now, or goes on from what has been read.  May raise. */
extern void cluster_throttle(Topic *topic, Partition *partition, bool throttled);

/* NULL if the consumer does not fetch that topic. */
extern Topic *shared_consumer_find_topic(const SharedConsumer *shared_consumer, const char *name);

/*
 * When the next refresh should begin, given the worker's latest request number and the earliest
 * time at which any sink wants one.
 */
extern TimestampTz cluster_refresh_due_at(const Cluster *cluster, uint64 request,
										  TimestampTz wanted_at);

/*
 * A refresh has four steps.  Between "begin" and "send" the readers add their questions to
 * refresh.metadata; if they add none, it is over.  "receive" returns true once the answers have
 * come, and the readers take them before "end".
 */
extern void cluster_begin_refresh(Cluster *cluster, uint64 request);
extern void cluster_send_refresh(Cluster *cluster);
extern bool cluster_receive_refresh(Cluster *cluster);
extern void cluster_end_refresh(Cluster *cluster);

#endif
