/*
 * feed_batch.c
 *		Gathers a feed's records, and commits them with their offsets.
 *
 * Rows, tombstones, parked records, counters and offsets are one transaction.  So after a crash
 * at any point the stored offsets say just what the table holds.
 */
#include "postgres.h"

#include "pgstat.h"
#include "utils/memutils.h"

#include "apply/parked.h"
#include "feed/cluster.h"
#include "feed/loss.h"
#include "runtime/slots.h"
#include "runtime/transaction.h"

/* What a transaction should take at most, so that a pause need not wait long. */
#define TRANSACTION_GOAL_MS 300

/* Records can turn slow at any time.  A stretch that takes this long is tried again, shorter. */
#define TRANSACTION_LIMIT_MS 3000
#define SHORTENING 32

/* After this long a feed gives back what it has read, if others are waiting for their turn. */
#define TURN_MS 2000

/* Some of the pending records, in one transaction. */
typedef struct Stretch
{
	Feed *feed;
	int first;
	int count;
} Stretch;

/* A copy, since a message that librdkafka lends pins the whole fetch that it came in. */
Record *
feed_add_pending(Feed *feed, const Record *record)
{
	MemoryContext outer = MemoryContextSwitchTo(feed->pending_context);

	if (feed->npending == feed->pending_room)
	{
		feed->pending_room = Max(feed->pending_room * 4, 16);
		feed->pending = repalloc(feed->pending ? feed->pending : palloc(0),
								 feed->pending_room * sizeof(Record));
	}
	feed->pending[feed->npending] = record_copy(record);
	MemoryContextSwitchTo(outer);
	return &feed->pending[feed->npending++];
}

/* Between lay transaction markers, aborted records, or what compaction has removed. */
static bool
cross_gap(Topic *topic, Partition *partition, int64 offset)
{
	Feed *feed = topic->feed;
	char *loss = loss_in_gap(topic, partition, offset);

	if (loss != NULL && feed->sink->stop_on_offset_lost)
	{
		feed->fetch_fault = MemoryContextStrdup(feed->pending_context, loss);
		feed->fetch_fault_is_loss = true;
		return false;
	}
	if (loss != NULL)
	{
		loss_warn(feed->sink, loss);
		partition->unread_since = GetCurrentTimestamp();
	}
	partition->read = offset;
	feed->has_advanced = true;
	return true;
}

void
feed_accept(Topic *topic, const Delivery *delivery)
{
	const Record *record = &delivery->record;
	Feed *feed = topic->feed;
	Partition *partition;
	bool follows_gap;
	Record *copy;

	if (record->partition >= topic->npartitions || !topic->partitions[record->partition].assigned ||
		topic->partitions[record->partition].throttled || feed->fetch_fault != NULL)
		return;
	partition = &topic->partitions[record->partition];

	if (delivery->kind == DELIVERY_FAULT)
	{
		feed->fetch_fault = MemoryContextStrdup(feed->pending_context, delivery->fault);
		return;
	}
	follows_gap =
		topic->is_compacted && record->offset > Max(partition->read, partition->stored.read_until);
	if (record->offset < partition->read ||
		(record->offset > partition->read && !cross_gap(topic, partition, record->offset)) ||
		delivery->kind != DELIVERY_RECORD)
		return;
	copy = feed_add_pending(feed, record);
	copy->topic = partition->stored.topic;
	copy->follows_gap = follows_gap;
	copy->overwrites =
		partition->stored.repairing && record->offset < partition->stored.repair_until;
	partition->read++;
	partition->unread_since =
		Max(partition->unread_since, Min(record->time, feed->cluster->survey_sent_at));
	feed->has_advanced = true;
}

void
feed_drop_pending(Feed *feed)
{
	MemoryContextReset(feed->pending_context);
	feed->pending = NULL;
	feed->npending = feed->pending_room = 0;
	feed->has_advanced = feed->fetch_fault_is_loss = false;
	feed->fetch_fault = NULL;
}

/* A pending record's topic is the very string that its Topic has. */
Partition *
feed_partition_of(const Feed *feed, const Record *record)
{
	ListCell *cell;

	foreach (cell, feed->topics)
		if (((Topic *) lfirst(cell))->name == record->topic)
			return &((Topic *) lfirst(cell))->partitions[record->partition];
	elog(ERROR, "a pending record has no topic");
}

/* Sets where each partition will be once the stretch has committed. */
static void
aim_partitions(const Stretch *stretch)
{
	Feed *feed = stretch->feed;
	bool is_last = stretch->first + stretch->count == feed->npending;
	ListCell *cell;

	foreach (cell, feed->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			partition->newest = NULL;
	for (int i = stretch->first; i < stretch->first + stretch->count; i++)
		feed_partition_of(feed, &feed->pending[i])->newest = &feed->pending[i];

	foreach (cell, feed->topics)
	{
		for_each_partition (partition, (Topic *) lfirst(cell))
		{
			const Record *newest = partition->newest;
			PartitionOffset *storing = &partition->storing;

			*storing = partition->stored;
			if (newest != NULL)
			{
				storing->next_offset = newest->offset + 1;
				storing->last = (Fingerprint){
					newest->offset, fingerprint_hash(newest->key, newest->value, newest->time),
					newest->leader_epoch};
			}
			if (storing->anchor.offset < 0)
				storing->anchor = storing->last;
			if (is_last)
				storing->next_offset = feed_next_unmerged(partition);
			if (is_last && partition->first_held == NULL)
				storing->unread_since = partition->unread_since;
		}
	}
}

bool
feed_repair_is_through(const Feed *feed)
{
	ListCell *cell;

	foreach (cell, feed->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			if (partition->stored.repairing &&
				partition->read < (partition->end < 0
									   ? partition->stored.repair_until
									   : Min(partition->stored.repair_until, partition->end)))
				return false;
	return true;
}

static void
apply_stretch(SinkPlan *plan, const Stretch *stretch, Counts *counts)
{
	Feed *feed = stretch->feed;

	plan->worker = worker_number;
	apply_or_park(plan, feed->pending + stretch->first, stretch->count,
				  BATCH_OWN_KEYS | (bet_is_on(&feed->bet) ? BATCH_EXPECT_NEW : 0), counts);
	bet_settle(&feed->bet, counts);
}

static void
write_stretch(void *arg)
{
	const Stretch *stretch = arg;
	Feed *feed = stretch->feed;
	Sink *sink = feed_lock_sink(feed, ShareLock);
	Counts counts = {.fetch_seconds = feed->fetch_seconds};
	ListCell *cell;

	if (sink == NULL)
		return;
	if (stretch->count > 1)
		transaction_limit_time(TRANSACTION_LIMIT_MS);
	if (stretch->count > 0)
	{
		SinkPlan *plan = plan_open(sink, RowExclusiveLock);

		check_constraints_at_once();
		apply_stretch(plan, stretch, &counts);
		plan_close(plan);
		counts_store(sink, worker_number, &counts);
		if (sink->merge_by != NULL)
			feed_count_late(feed, stretch->first, stretch->count);
	}
	foreach (cell, feed->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			if (partition->storing.next_offset != partition->stored.next_offset)
				offsets_advance(sink->id, worker_number, &partition->storing,
								partition->stored.next_offset);

	if (feed->repairing && stretch->first + stretch->count == feed->npending &&
		feed_repair_is_through(feed))
	{
		offsets_repeat_repair(sink->id, worker_number);
		sink_touch(sink);
		feed->retired = true;
	}
}

static void
note_committed(Feed *feed, int count, long elapsed_ms)
{
	ListCell *cell;

	foreach (cell, feed->topics)
	{
		for_each_partition (partition, (Topic *) lfirst(cell))
		{
			if (partition->storing.next_offset == partition->stored.next_offset)
				continue;
			partition->stored = partition->storing;
			partition->end = Max(partition->end, partition->stored.next_offset);
			if (partition->newest != NULL && !TIMESTAMP_NOT_FINITE(partition->newest->time))
				partition->complete_until = partition->newest->time;
		}
	}
	if (elapsed_ms > TRANSACTION_GOAL_MS || count == feed->stretch_limit)
		feed->stretch_limit =
			Max(Min(count * Min((double) TRANSACTION_GOAL_MS / Max(elapsed_ms, 1), 8),
					FEED_MAX_RECORDS),
				1);
	feed->fetch_seconds = 0;
	feed->cluster->has_moved = true;
	feed_note_progress(feed);
}

/*
 * A record can stop the sink, as through on_error.  Then the stretch is halved until
 * that record is alone, so that all before it land and the offsets point right at it.
 */
static ErrorData *
commit_pending(Feed *feed)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww batch", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	TimestampTz turn_began = GetCurrentTimestamp();
	Stretch stretch = {feed};
	int limit = FEED_MAX_RECORDS;
	ErrorData *error;

	do
	{
		TimestampTz began = GetCurrentTimestamp();
		long elapsed_ms;

		MemoryContextReset(context);
		stretch.count = Min(Min(limit, feed->stretch_limit), feed->npending - stretch.first);
		aim_partitions(&stretch);
		error = try_in_transaction(write_stretch, &stretch);
		elapsed_ms = TimestampDifferenceMilliseconds(began, GetCurrentTimestamp());
		if (feed->retired || (error != NULL && stretch.count <= 1))
			break;
		if (error == NULL)
		{
			note_committed(feed, stretch.count, elapsed_ms);
			stretch.first += stretch.count;
		}
		else if (error->sqlerrcode == ERRCODE_QUERY_CANCELED && elapsed_ms >= TRANSACTION_LIMIT_MS)
		{
			feed->stretch_limit = Max(stretch.count / SHORTENING, 1);
			error = NULL;
		}
		else if (fault_kind(error, false) != FAULT_PASSING)
		{
			limit = stretch.count / 2;
			continue;
		}
		else
			break;
		feed_publish(feed, false);
		if (stretch.first < feed->npending && feed_count > 1 &&
			TimestampDifferenceExceeds(turn_began, GetCurrentTimestamp(), TURN_MS))
			feed_stop(feed);
	} while (stretch.first < feed->npending);

	MemoryContextSwitchTo(outer);
	if (error == NULL)
		MemoryContextDelete(context);
	return error;
}

static void
refuse_loss(void *feed)
{
	loss_refuse(((Feed *) feed)->sink, ((Feed *) feed)->fetch_fault);
}

void
feed_commit(Feed *feed)
{
	ErrorData *error = feed->sink->merge_by != NULL && !feed->retired ? feed_merge(feed) : NULL;

	if (error == NULL && feed->has_advanced && !feed->retired)
	{
		pgstat_report_activity(STATE_RUNNING,
							   psprintf("applying records for sink \"%s\"", feed->sink->name));
		error = commit_pending(feed);
		pgstat_report_activity(STATE_IDLE, NULL);
	}
	if (error == NULL && feed->fetch_fault_is_loss)
		error = try_in_transaction(refuse_loss, feed);

	if (error != NULL)
		feed_handle_error(feed, error);
	else if (feed->fetch_fault != NULL)
		feed_back_off(feed, feed->fetch_fault, 0);
	feed_drop_pending(feed);
}
