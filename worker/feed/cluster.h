/*
 * cluster.h
 *		A worker's connections to one lww_kafka server, shared by all its feeds there.
 */
#ifndef LWW_CLUSTER_H
#define LWW_CLUSTER_H

#include "feed/feed.h"
#include "kafka/metadata_thread.h"

/* A consumer can fetch a partition only once, so sinks that share a topic need a lane each. */
typedef struct Lane
{
	Consumer *consumer;
	List *topics;
	TimestampTz starved_since; /* behind, with nothing delivered; or 0 */
} Lane;

typedef struct Cluster
{
	MemoryContext context;
	const KafkaOptions *options;
	List *feeds;
	List *lanes;

	MetadataThread *thread;
	Metadata *metadata; /* NULL unless one is under way */
	uint64 survey_ticket;
	TimestampTz next_survey_at;
	Backoff survey_backoff;
	TimestampTz survey_sent_at;
	TimestampTz next_probes_at;

	/* The copy of the offsets that lag tools read. */
	Consumer *committer;
	bool has_moved;
	TimestampTz copied_at;
	bool is_stalled; /* the worker should close it, and start its sinks again */
} Cluster;

extern Cluster *cluster_open(const KafkaOptions *options);

/* Destroys its feeds too. */
extern void cluster_close(Cluster *cluster);

extern void cluster_add_feed(Cluster *cluster, Feed *feed);
extern void cluster_remove_feed(Cluster *cluster, Feed *feed);

/* Takes a List of PartitionOffsets, in partitions of the topic that are not fetched yet. */
extern void cluster_assign(Topic *topic, List *offsets);
extern void cluster_unassign(Topic *topic);

/* Stops fetching a partition, or goes on from what has been read. */
extern void cluster_throttle(Topic *topic, Partition *partition, bool throttled);

/* Does what there is to do, up to a batch for each feed.  Returns when to call it again. */
extern TimestampTz cluster_work(Cluster *cluster, uint64 request);

#endif
