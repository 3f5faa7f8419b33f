/*
 * merge_by.c
 *		The gate for merge_by: it holds each partition's records back, and lets the one with the
 *		smallest rank go first.  A record's rank is its value at the path that merge_by names.
 *
 * A record can go when no partition may still bring a smaller one.  A partition that has records
 * held will not, since we see its smallest.  Nor will one that a metadata refresh has found to be
 * read to its end, at least merge_wait after the record came.  So a partition that is behind is
 * waited for, however long that takes, and the timing of our own fetches plays no part.
 */
#include "postgres.h"

#include <math.h>

#include "lib/binaryheap.h"
#include "miscadmin.h"

#include "catalog/role.h"
#include "gate/gate_kind.h"
#include "pipeline/plan_cache.h"
#include "runtime/transaction.h"

/* While more than this is held in all, partitions that hold more than their share are throttled. */
#define MAX_HELD_BYTES (32 * 1024 * 1024)

#define MIN_REFRESH_INTERVAL_US 20000

/* This is exact for any int64, and is aligned no more than palloc's memory is. */
typedef long double pg_attribute_aligned(MAXIMUM_ALIGNOF) Rank;

typedef struct Held
{
	struct Held *next;
	Rank rank;
	TimestampTz came_at;
	Record record; /* its bytes follow */
} Held;

#define held_size(held) (sizeof(Held) + record_size(&(held)->record))

/* A Partition's gate_state: the records that are held of it, oldest first. */
typedef struct HeldQueue
{
	Held *first;
	Held *last;
	size_t bytes;
} HeldQueue;

/* The Gate's state: what the current round has released. */
typedef struct Released
{
	RecordBuffer buffer;
	Rank *ranks;
} Released;

/* The work of finding the ranks of the records that a reader has fetched. */
typedef struct Ranking
{
	Reader *reader;
	Rank *ranks;
	SinkPlan *plan;
	int current;
} Ranking;

static bool
has_merge_by(const Sink *sink)
{
	return sink->merge_by != NULL;
}

static Held *
first_held(const Partition *partition)
{
	return partition->gate_state != NULL ? ((HeldQueue *) partition->gate_state)->first : NULL;
}

static size_t
held_bytes(const Partition *partition)
{
	return partition->gate_state != NULL ? ((HeldQueue *) partition->gate_state)->bytes : 0;
}

static void
rank_remaining(void *arg)
{
	Ranking *ranking = arg;
	const RecordBuffer *fetched = &ranking->reader->fetched;

	for (; ranking->current < fetched->count; ranking->current++)
	{
		CHECK_FOR_INTERRUPTS();
		ranking->ranks[ranking->current] =
			mapping_order(ranking->plan->mapping, &fetched->records[ranking->current]);
	}
}

/* A record whose rank cannot be read gets the lowest, so that it goes at once, to be parked. */
static void
rank_by_path(void *arg)
{
	Ranking *ranking = arg;
	Sink *sink = served_sink_lock(ranking->reader->served, ShareLock);
	ErrorData *error;
	int level;

	if (sink == NULL)
		return;
	ranking->plan = plan_open(sink, AccessShareLock);
	level = guc_pin_conversion();
	while ((error = try_in_subtransaction(rank_remaining, ranking)) != NULL)
	{
		if (fault_kind(error, true) != FAULT_BAD)
			ReThrowError(error);
		FreeErrorData(error);
		ranking->ranks[ranking->current++] = -INFINITY;
	}
	guc_restore(level);
	plan_close(ranking->plan);
}

static void
hold(Gate *gate, Partition *partition, const Record *record, Rank rank, TimestampTz now)
{
	Held *held = MemoryContextAllocHuge(gate->held_context, sizeof(Held) + record_size(record));
	HeldQueue *queue;

	if (partition->gate_state == NULL)
		partition->gate_state = MemoryContextAllocZero(gate->held_context, sizeof(HeldQueue));
	queue = partition->gate_state;
	*held = (Held){NULL, rank, now, record_copy_to(record, held + 1)};
	*(queue->first == NULL ? &queue->first : &queue->last->next) = held;
	queue->last = held;
	queue->bytes += held_size(held);
}

/* Moves all that the reader has fetched to the queues of its partitions. */
static ErrorData *
hold_fetched(Gate *gate, Reader *reader)
{
	const RecordBuffer *fetched = &reader->fetched;
	bool by_time = strcmp(reader->served->sink->merge_by, "timestamp") == 0;
	TimestampTz now = GetCurrentTimestamp();
	Rank *ranks = MemoryContextAllocZero(fetched->context, fetched->count * sizeof(Rank));
	ErrorData *error = NULL;

	if (!by_time && fetched->count > 0)
		error = try_in_transaction(rank_by_path, &(Ranking){reader, ranks});
	for (int i = 0; error == NULL && i < fetched->count; i++)
	{
		const Record *record = &fetched->records[i];

		hold(gate, reader_partition_of(reader, record), record, by_time ? record->time : ranks[i],
			 now);
	}
	reader_forget_fetched(reader);
	return error;
}

/* A binaryheap has its greatest on top, and we want the smallest there. */
static int
compare_first_ranks(Datum left, Datum right, void *arg)
{
	Rank a = first_held((Partition *) DatumGetPointer(left))->rank;
	Rank b = first_held((Partition *) DatumGetPointer(right))->rank;

	return (a < b) - (a > b);
}

static void
release_first(Released *released, HeldQueue *queue)
{
	Held *held = queue->first;

	released->ranks[released->buffer.count] = held->rank;
	record_buffer_add(&released->buffer, &held->record);
	queue->first = held->next;
	queue->bytes -= held_size(held);
	pfree(held);
}

static int
count_partitions(const Reader *reader)
{
	int count = 0;
	ListCell *cell;

	foreach (cell, reader->topics)
		count += ((Topic *) lfirst(cell))->npartitions;
	return count;
}

static void
release_in_order(Gate *gate, const Reader *reader, Released *released)
{
	binaryheap *heap = binaryheap_allocate(count_partitions(reader), compare_first_ranks, NULL);
	int64 wait = reader->served->sink->merge_wait;
	size_t bytes = 0;
	ListCell *cell;

	/*
	 * Up to this time, the partitions that hold nothing are known to have had nothing more.  While
	 * a topic is unknown or cannot be read, it might have the smallest record.
	 */
	TimestampTz empty_through = reader->knows_all_topics && !reader->has_problem ? DT_NOEND : 0;

	foreach (cell, reader->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			if (first_held(partition) != NULL)
				binaryheap_add(heap, PointerGetDatum(partition));
			else
				empty_through = Min(empty_through, partition->read_through);

	while (!binaryheap_empty(heap))
	{
		Partition *partition = (Partition *) DatumGetPointer(binaryheap_first(heap));
		HeldQueue *queue = partition->gate_state;
		TimestampTz due_at = queue->first->came_at + wait;

		if (due_at > empty_through)
		{
			gate->wants_refresh_at = Max(due_at, reader->cluster->refresh.began_at +
													 Max(wait / 4, MIN_REFRESH_INTERVAL_US));
			break;
		}
		if (released->buffer.count == FETCH_MAX_RECORDS || bytes >= FETCH_MAX_BYTES / 2)
		{
			gate->has_more = true;
			break;
		}
		bytes += held_size(queue->first);
		release_first(released, queue);
		binaryheap_remove_first(heap);
		if (queue->first != NULL)
			binaryheap_add(heap, PointerGetDatum(partition));
		else
			empty_through = Min(empty_through, partition->read_through);
	}
	binaryheap_free(heap);
}

/* Bounds what is held.  A throttled partition is fetched again when half its share is left. */
static void
throttle(void *arg)
{
	const Reader *reader = arg;
	size_t share = MAX_HELD_BYTES / Max(count_partitions(reader), 1);
	size_t total = 0;
	ListCell *cell;

	foreach (cell, reader->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			total += held_bytes(partition);
	foreach (cell, reader->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			if (partition->throttled ? held_bytes(partition) <= share / 2
									 : total > MAX_HELD_BYTES && held_bytes(partition) > share)
				cluster_throttle(lfirst(cell), partition, !partition->throttled);
}

static ErrorData *
release_smallest(Gate *gate)
{
	Reader *reader = linitial(gate->readers);
	ErrorData *error = hold_fetched(gate, reader);
	Released *released;

	if (error != NULL || reader->served->is_retired)
		return error;
	gate->state = released = MemoryContextAlloc(gate->round_context, sizeof(Released));
	released->buffer = (RecordBuffer){gate->round_context};
	released->ranks = MemoryContextAlloc(gate->round_context, FETCH_MAX_RECORDS * sizeof(Rank));
	release_in_order(gate, reader, released);
	gate->nreleased = released->buffer.count;
	return try_in_transaction(throttle, reader);
}

static int64
first_held_offset(const Partition *partition)
{
	const Held *held = first_held(partition);

	return held != NULL ? held->record.offset : -1;
}

/* A record is late if one of a greater rank has been inserted before it. */
static void
count_late(const SinkBatch *batch, void *arg)
{
	const Rank *ranks = arg;
	Arg sink = arg_int4(batch->served->sink->id);
	char *stored = rows_text(
		catalog_query("SELECT merged_until::text FROM lww.sink_source WHERE sink_id = $1", sink), 0,
		"merged_until");
	Rank greatest = stored != NULL ? strtold(stored, NULL) : -INFINITY;
	char text[64];
	int64 late = 0;

	for (int i = 0; i < batch->count; i++)
	{
		late += ranks[i] < greatest && isfinite(ranks[i]);
		greatest = Max(greatest, ranks[i]);
	}
	strfroml(text, sizeof(text), "%.36g", greatest);
	catalog_query(
		"UPDATE lww.sink_source SET merged_until = $2::numeric, late = late + $3 WHERE sink_id = $1",
		sink, arg_text(text), arg_int8(late));
}

static List *
slice_released(Gate *gate, int first, int count)
{
	Released *released = gate->state;
	const Record *records = count > 0 ? &released->buffer.records[first] : NULL;
	SinkBatch *batch = sink_batch_make(linitial(gate->readers), records, count,
									   first + count == gate->nreleased, first_held_offset);

	batch->after_records = count_late;
	batch->after_records_arg = &released->ranks[first];
	return list_make1(batch);
}

const GateKind merge_by_gate = {has_merge_by, release_smallest, slice_released};
