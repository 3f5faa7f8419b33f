/*
 * cluster.c
 *		A worker's connections to one lww_kafka server: which consumer fetches each topic, and
 *		when the metadata is refreshed.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "reader/cluster.h"
#include "runtime/slots.h"

/* Spot checks fetch records, so routine ones may take only this share of the time. */
#define SPOT_CHECK_SHARE 0.02

Cluster *
cluster_open(const KafkaOptions *options)
{
	/* It starts under the caller's context, so that an error here leaves nothing for good. */
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww cluster", ALLOCSET_START_SMALL_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	Cluster *cluster = palloc0(sizeof(Cluster));

	cluster->context = context;
	cluster->options = options_copy(options);
	cluster->thread = metadata_thread_start(cluster->options, cluster->options->group);
	MemoryContextSwitchTo(outer);
	MemoryContextSetParent(context, TopMemoryContext);
	return cluster;
}

/* The consumers and the thread stop when their memory context goes. */
void
cluster_close(Cluster *cluster)
{
	Assert(cluster->readers == NIL);
	MemoryContextDelete(cluster->context);
}

Topic *
shared_consumer_find_topic(const SharedConsumer *shared_consumer, const char *name)
{
	ListCell *cell;

	foreach (cell, shared_consumer->topics)
		if (strcmp(((Topic *) lfirst(cell))->name, name) == 0)
			return lfirst(cell);
	return NULL;
}

/* Returns a consumer that does not fetch the topic yet. */
static SharedConsumer *
find_or_open_consumer(Cluster *cluster, const char *topic)
{
	SharedConsumer *opened;
	ListCell *cell;

	foreach (cell, cluster->consumers)
		if (shared_consumer_find_topic(lfirst(cell), topic) == NULL)
			return lfirst(cell);
	opened = palloc0(sizeof(SharedConsumer));
	opened->consumer = consumer_open(cluster->options);
	cluster->consumers = lappend(cluster->consumers, opened);
	return opened;
}

void
cluster_assign(Cluster *cluster, Topic *topic, List *offsets)
{
	ListCell *cell;

	if (topic->consumer == NULL)
	{
		MemoryContext outer = MemoryContextSwitchTo(cluster->context);

		if (cluster->group_consumer == NULL && worker_number == 0)
			cluster->group_consumer = consumer_open(cluster->options);
		cluster->offsets_have_moved = true;
		topic->consumer = find_or_open_consumer(cluster, topic->name);
		topic->consumer->topics = lappend(topic->consumer->topics, topic);
		MemoryContextSwitchTo(outer);
	}
	consumer_assign(topic->consumer->consumer, offsets);
	foreach (cell, offsets)
		topic->partitions[((PartitionOffset *) lfirst(cell))->partition].assigned = true;
}

/* We unassign the partition, since librdkafka's own pause can lose records in older versions. */
void
cluster_throttle(Topic *topic, Partition *partition, bool throttled)
{
	List *offsets = list_make1(
		partition_offset_make(topic->name, partition->stored.partition, partition->read));

	(throttled ? consumer_unassign : consumer_assign)(topic->consumer->consumer, offsets);
	partition->throttled = throttled;
}

void
cluster_unassign(Topic *topic)
{
	List *offsets = NIL;

	if (topic->consumer == NULL)
		return;
	for_each_partition (partition, topic)
		if (partition->assigned && !partition->throttled)
			offsets = lappend(offsets, &partition->stored);
	topic->consumer->topics = list_delete_ptr(topic->consumer->topics, topic);
	consumer_unassign(topic->consumer->consumer, offsets);
}

/*
 * A new request wants a refresh at once.  While the brokers do not answer, a refresh that is
 * wanted early waits for the backoff, but the routine one does not.
 */
TimestampTz
cluster_refresh_due_at(const Cluster *cluster, uint64 request, TimestampTz wanted_at)
{
	const Refresh *refresh = &cluster->refresh;
	TimestampTz due_at = Min(request != refresh->request ? 0 : refresh->next_at, wanted_at);

	return Max(due_at, Min(refresh->backoff.until, refresh->next_at));
}

void
cluster_begin_refresh(Cluster *cluster, uint64 request)
{
	Refresh *refresh = &cluster->refresh;

	refresh->metadata = metadata_thread_prepare(cluster->thread);
	refresh->request = request;
	refresh->began_at = GetCurrentTimestamp();

	/* During an outage any log may have been replaced. */
	if (refresh->backoff.delay_ms > 0)
		refresh->checks = CHECK_ALL;
	else
		refresh->checks = refresh->began_at >= refresh->next_checks_at ? CHECK_MOVED : CHECK_NONE;
}

void
cluster_send_refresh(Cluster *cluster)
{
	Refresh *refresh = &cluster->refresh;

	refresh->next_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), REFRESH_INTERVAL_MS);
	if (refresh->metadata->topics == NULL && !refresh->metadata->wants_all_names)
		refresh->metadata = NULL;
	else
		metadata_thread_send(cluster->thread);
}

bool
cluster_receive_refresh(Cluster *cluster)
{
	Refresh *refresh = &cluster->refresh;

	if (refresh->metadata == NULL || !metadata_thread_is_done(cluster->thread))
		return false;
	if (refresh->metadata->error[0] != '\0')
		backoff_fail(&refresh->backoff);
	else
		backoff_reset(&refresh->backoff);
	refresh->next_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), REFRESH_INTERVAL_MS);
	return true;
}

void
cluster_end_refresh(Cluster *cluster)
{
	Refresh *refresh = &cluster->refresh;
	int64 spent_us = refresh->metadata->spot_checks_us;

	if (spent_us > 1000)
		refresh->next_checks_at = GetCurrentTimestamp() + (int64) (spent_us / SPOT_CHECK_SHARE);
	refresh->metadata = NULL;
}
