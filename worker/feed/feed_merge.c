/*
 * feed_merge.c
 *		merge_by: holds each partition's records back, and lets the smallest of all go first.
 *
 * A record can go when no partition may still bring a smaller one.  One that holds records will
 * not.  Nor will one that a survey has found to be read to its end, merge_wait after the record
 * came.  So a partition that is behind is waited for, however long that takes, and the timing of
 * our own fetches plays no part.
 *
 * Held records are not committed, and after any trouble they are simply fetched again.
 */
#include "postgres.h"

#include <math.h>

#include "lib/binaryheap.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "apply/batch.h"
#include "feed/cluster.h"
#include "runtime/transaction.h"

/* Beyond this in all, the partitions that hold more than their share are not fetched. */
#define HELD_BYTES (32 * 1024 * 1024)

#define MIN_SURVEY_INTERVAL_US 20000

typedef struct Held
{
	struct Held *next;
	Rank order;
	TimestampTz came_at;
	Record record; /* its bytes follow */
} Held;

typedef struct Reckoning
{
	Feed *feed;
	SinkPlan *plan;
	int current;
} Reckoning;

#define held_size(held) (sizeof(Held) + record_size(&(held)->record))

static void
reckon_remaining(void *arg)
{
	Reckoning *reckoning = arg;
	Feed *feed = reckoning->feed;

	for (; reckoning->current < feed->npending; reckoning->current++)
	{
		CHECK_FOR_INTERRUPTS();
		feed->orders[reckoning->current] =
			mapping_order(reckoning->plan->mapping, &feed->pending[reckoning->current]);
	}
}

/* A record that has no order goes at once, to be parked. */
static void
reckon_by_path(void *feed)
{
	Sink *sink = feed_lock_sink(feed, ShareLock);
	Reckoning reckoning = {feed, sink != NULL ? plan_open(sink, AccessShareLock) : NULL};
	ErrorData *error;
	int level;

	if (sink == NULL)
		return;
	level = guc_pin_conversion();
	while ((error = try_in_subtransaction(reckon_remaining, &reckoning)) != NULL)
	{
		if (fault_kind(error, true) != FAULT_BAD)
			ReThrowError(error);
		FreeErrorData(error);
		reckoning.feed->orders[reckoning.current++] = -INFINITY;
	}
	guc_restore(level);
	plan_close(reckoning.plan);
}

static ErrorData *
hold_pending(Feed *feed)
{
	bool by_time = strcmp(feed->sink->merge_by, "timestamp") == 0;
	TimestampTz now = GetCurrentTimestamp();
	ErrorData *error = NULL;

	feed->orders = MemoryContextAllocZero(feed->pending_context, feed->npending * sizeof(Rank));
	if (!by_time && feed->npending > 0)
		error = try_in_transaction(reckon_by_path, feed);
	for (int i = 0; error == NULL && i < feed->npending; i++)
	{
		const Record *record = &feed->pending[i];
		Partition *partition = feed_partition_of(feed, record);
		Held *held = MemoryContextAllocHuge(feed->run_context, sizeof(Held) + record_size(record));

		*held = (Held){NULL, by_time ? record->time : feed->orders[i], now,
					   record_copy_to(record, held + 1)};
		*(partition->first_held == NULL ? &partition->first_held : &partition->last_held->next) =
			held;
		partition->last_held = held;
		partition->held_bytes += held_size(held);
	}
	return error;
}

/* The heap has its greatest on top. */
static int
compare_heads(Datum left, Datum right, void *arg)
{
	Rank a = ((Partition *) DatumGetPointer(left))->first_held->order;
	Rank b = ((Partition *) DatumGetPointer(right))->first_held->order;

	return (a < b) - (a > b);
}

static void
let_go(Feed *feed, Partition *partition)
{
	Held *held = partition->first_held;

	feed->orders[feed->npending] = held->order;
	feed_add_pending(feed, &held->record);
	partition->first_held = held->next;
	partition->held_bytes -= held_size(held);
	pfree(held);
}

static int
count_partitions(const Feed *feed)
{
	int count = 0;
	ListCell *cell;

	foreach (cell, feed->topics)
		count += ((Topic *) lfirst(cell))->npartitions;
	return count;
}

/* Until all topics are known, any of them might have the smallest record. */
static void
release_in_order(Feed *feed)
{
	binaryheap *heads = binaryheap_allocate(count_partitions(feed), compare_heads, NULL);
	TimestampTz empty_through = feed->surveyed && feed->metadata_problem == NULL ? DT_NOEND : 0;
	int64 wait = feed->sink->merge_wait_us;
	size_t bytes = 0;
	ListCell *cell;

	foreach (cell, feed->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			if (partition->first_held != NULL)
				binaryheap_add(heads, PointerGetDatum(partition));
			else
				empty_through = Min(empty_through, partition->read_through);

	while (!binaryheap_empty(heads))
	{
		Partition *partition = (Partition *) DatumGetPointer(binaryheap_first(heads));
		TimestampTz due_at = partition->first_held->came_at + wait;

		if (due_at > empty_through)
		{
			feed->wants_survey_at =
				Max(due_at, feed->cluster->survey_sent_at + Max(wait / 4, MIN_SURVEY_INTERVAL_US));
			break;
		}
		if ((feed->has_mergeable =
				 feed->npending == FEED_MAX_RECORDS || bytes >= FEED_MAX_BYTES / 2))
			break;
		bytes += held_size(partition->first_held);
		let_go(feed, partition);
		binaryheap_remove_first(heads);
		if (partition->first_held != NULL)
			binaryheap_add(heads, PointerGetDatum(partition));
		else
			empty_through = Min(empty_through, partition->read_through);
	}
	binaryheap_free(heads);
}

static void
throttle(void *arg)
{
	Feed *feed = arg;
	size_t share = HELD_BYTES / Max(count_partitions(feed), 1);
	size_t total = 0;
	ListCell *cell;

	foreach (cell, feed->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			total += partition->held_bytes;
	foreach (cell, feed->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			if (partition->throttled ? partition->held_bytes <= share / 2
									 : total > HELD_BYTES && partition->held_bytes > share)
				cluster_throttle(lfirst(cell), partition, !partition->throttled);
}

ErrorData *
feed_merge(Feed *feed)
{
	ErrorData *error = hold_pending(feed);
	char *fault = feed->fetch_fault != NULL ? pstrdup(feed->fetch_fault) : NULL;

	feed->has_mergeable = false;
	feed->wants_survey_at = 0;
	if (error != NULL || feed->retired)
		return error;

	MemoryContextReset(feed->pending_context);
	feed->pending = NULL;
	feed->npending = feed->pending_room = 0;
	feed->fetch_fault = fault;
	feed->orders = MemoryContextAlloc(feed->pending_context, FEED_MAX_RECORDS * sizeof(Rank));
	release_in_order(feed);
	feed->has_advanced |= feed->npending > 0;
	return try_in_transaction(throttle, feed);
}

int64
feed_next_unmerged(const Partition *partition)
{
	return partition->first_held != NULL ? partition->first_held->record.offset : partition->read;
}

/* A record is late if a greater one has been inserted before it. */
void
feed_count_late(const Feed *feed, int first, int count)
{
	Arg sink = arg_int4(feed->sink->id);
	char *stored = rows_text(
		catalog_query("SELECT merged_until::text FROM lww.sink_source WHERE sink_id = $1", sink), 0,
		"merged_until");
	Rank greatest = stored != NULL ? strtold(stored, NULL) : -INFINITY;
	char text[64];
	int64 late = 0;

	for (const Rank *order = feed->orders + first; order < feed->orders + first + count; order++)
	{
		late += *order < greatest && isfinite(*order);
		greatest = Max(greatest, *order);
	}
	strfroml(text, sizeof(text), "%.36g", greatest);
	catalog_query(
		"UPDATE lww.sink_source SET merged_until = $2::numeric, late = late + $3 WHERE sink_id = $1",
		sink, arg_text(text), arg_int8(late));
}
