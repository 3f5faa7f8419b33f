/*
 * group.c
 *		Copies offsets to a consumer group.
 *
 * A group has one offset for a partition.  Where several sinks or workers read it, the group gets
 * that of the slowest.
 */
#include "postgres.h"

#include "reader/group.h"
#include "reader/reader.h"
#include "runtime/transaction.h"

/* Offsets that have not moved are sent again, in case they were lost or are about to expire. */
#define COPY_AGAIN_MS 30000

typedef struct Gathering
{
	Reader *reader; /* the current one */
	List *offsets;
} Gathering;

static void
add_slowest_workers(void *arg)
{
	Gathering *gathering = arg;
	const Sink *sink = served_sink_lock(gathering->reader->served, NoLock);

	if (sink != NULL)
		gathering->offsets =
			list_concat(gathering->offsets, offsets_load(sink->id, SLOWEST_WORKER));
}

/* Only the catalog knows where a sink's other workers are.  If it cannot be read, we do without. */
static void
add_reader(Gathering *gathering)
{
	ListCell *cell;

	if (gathering->reader->served->sink->workers > 1)
	{
		try_in_transaction(add_slowest_workers, gathering);
		return;
	}
	foreach (cell, gathering->reader->topics)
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
compare_offsets(const ListCell *left, const ListCell *right)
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

	if (cluster->group_consumer == NULL)
		return;

	/* Its queue of log lines and errors must be emptied, most of all while the brokers are away. */
	while (consumer_poll(cluster->group_consumer, &unused))
		continue;
	if (cluster->refresh.metadata->error[0] != '\0')
		return;

	/* We are not told when another worker moves, so we assume that it has. */
	foreach (cell, cluster->readers)
		cluster->offsets_have_moved |= ((Reader *) lfirst(cell))->served->sink->workers > 1;
	if (!cluster->offsets_have_moved &&
		!TimestampDifferenceExceeds(cluster->offsets_copied_at, GetCurrentTimestamp(),
									COPY_AGAIN_MS))
		return;

	foreach (cell, cluster->readers)
	{
		gathering.reader = lfirst(cell);
		add_reader(&gathering);
	}
	list_sort(gathering.offsets, compare_offsets);
	foreach (cell, gathering.offsets)
		if (slowest == NIL || compare_partitions(llast(slowest), lfirst(cell)) != 0)
			slowest = lappend(slowest, lfirst(cell));
	if (slowest != NIL)
		consumer_commit(cluster->group_consumer, slowest);
	cluster->offsets_have_moved = false;
	cluster->offsets_copied_at = GetCurrentTimestamp();
}
