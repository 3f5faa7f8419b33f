/*
 * group.c
 *		Copies offsets to a consumer group: of all that read a partition, the slowest one's.
 */
#include "postgres.h"

#include "feed/group.h"
#include "runtime/transaction.h"

/* Offsets that have not moved are sent again, in case they were lost or are about to expire. */
#define COPY_REFRESH_MS 30000

typedef struct Gathering
{
	Feed *feed;
	List *offsets;
} Gathering;

static void
add_slowest_workers(void *arg)
{
	Gathering *gathering = arg;

	if (feed_lock_sink(gathering->feed, NoLock) != NULL)
		gathering->offsets = list_concat(gathering->offsets,
										 offsets_load(gathering->feed->sink->id, SLOWEST_WORKER));
}

static void
add_feed(Gathering *gathering)
{
	ListCell *cell;

	if (gathering->feed->sink->workers > 1)
	{
		try_in_transaction(add_slowest_workers, gathering);
		return;
	}
	foreach (cell, gathering->feed->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			if (partition->assigned)
				gathering->offsets = lappend(gathering->offsets, &partition->stored);
}

static int
compare_partitions(const PartitionOffset *a, const PartitionOffset *b)
{
	return a->partition != b->partition ? a->partition - b->partition : strcmp(a->topic, b->topic);
}

static int
compare_positions(const ListCell *left, const ListCell *right)
{
	const PartitionOffset *a = lfirst(left);
	const PartitionOffset *b = lfirst(right);
	int order = compare_partitions(a, b);

	return order != 0 ? order
					  : (a->next_offset > b->next_offset) - (a->next_offset < b->next_offset);
}

void
group_copy_offsets(Cluster *cluster)
{
	Gathering gathering = {0};
	List *slowest = NIL;
	Delivery unused;
	ListCell *cell;

	/* Its log lines and errors pile up fastest while the brokers are away. */
	while (consumer_poll(cluster->committer, &unused))
		continue;
	if (cluster->metadata->error[0] != '\0')
		return;

	/* We do not learn when another worker moves. */
	foreach (cell, cluster->feeds)
		cluster->has_moved |= ((Feed *) lfirst(cell))->sink->workers > 1;
	if (!cluster->has_moved &&
		!TimestampDifferenceExceeds(cluster->copied_at, GetCurrentTimestamp(), COPY_REFRESH_MS))
		return;

	foreach (cell, cluster->feeds)
	{
		gathering.feed = lfirst(cell);
		add_feed(&gathering);
	}
	list_sort(gathering.offsets, compare_positions);
	foreach (cell, gathering.offsets)
		if (slowest == NIL || compare_partitions(llast(slowest), lfirst(cell)) != 0)
			slowest = lappend(slowest, lfirst(cell));
	if (slowest != NIL)
		consumer_commit(cluster->committer, slowest);
	cluster->has_moved = false;
	cluster->copied_at = GetCurrentTimestamp();
}
