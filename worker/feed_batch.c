/*
 * feed_batch.c
 *		Gathers a feed's records, and commits them with their offsets.
 *
 * Rows, tombstones, parked records, counters and offsets are one transaction.  So after a crash
 * at any point the stored offsets say just what the table holds.
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "pgstat.h"
#include "utils/memutils.h"

#include "catalog/offsets.h"
#include "feed.h"
#include "transaction.h"

/* Some of the pending records, in one transaction. */
typedef struct Stretch
{
	Feed *feed;
	int first;
	int count;
} Stretch;

static Bytes
copy_bytes(Bytes bytes)
{
	if (bytes.data != NULL)
		bytes.data = memcpy(palloc(bytes.len), bytes.data, bytes.len);
	return bytes;
}

/* A copy, since a message that librdkafka lends pins the whole fetch that it came in. */
static void
add_pending(Feed *feed, const Topic *topic, const Record *delivered)
{
	MemoryContext outer = MemoryContextSwitchTo(feed->pending_context);
	Header *headers = delivered->nheaders > 0 ? palloc(delivered->nheaders * sizeof(Header)) : NULL;
	Record *record;

	if (feed->npending == feed->pending_room)
	{
		feed->pending_room = Max(feed->pending_room * 4, 16);
		feed->pending = repalloc(feed->pending ? feed->pending : palloc(0),
								 feed->pending_room * sizeof(Record));
	}
	record = &feed->pending[feed->npending++];
	*record = *delivered;
	record->topic = topic->name;
	record->value = copy_bytes(delivered->value);
	record->key = copy_bytes(delivered->key);
	record->headers = headers;
	for (int i = 0; i < delivered->nheaders; i++)
		headers[i] = (Header){copy_bytes(delivered->headers[i].name),
							  copy_bytes(delivered->headers[i].value)};
	MemoryContextSwitchTo(outer);
}

void
feed_accept(Topic *topic, const Delivery *delivery)
{
	const Record *record = &delivery->record;
	Feed *feed = topic->feed;
	Partition *partition;

	if (record->partition >= topic->npartitions || !topic->partitions[record->partition].assigned ||
		feed->fetch_fault != NULL)
		return;
	partition = &topic->partitions[record->partition];

	if (delivery->kind == DELIVERY_FAULT)
		feed->fetch_fault = MemoryContextStrdup(
			feed->pending_context, psprintf("could not fetch topic \"%s\", partition %d: %s",
											topic->name, record->partition, delivery->fault));
	else if (delivery->kind == DELIVERY_RECORD && record->offset >= partition->read)
	{
		add_pending(feed, topic, record);
		partition->read = record->offset + 1;
		feed->has_advanced = true;
	}
	else if (delivery->kind == DELIVERY_END && record->offset > partition->read)
	{
		/* What lay between was transaction markers, or aborted, or compacted away. */
		partition->read = record->offset;
		feed->has_advanced = true;
	}
}

void
feed_drop_pending(Feed *feed)
{
	MemoryContextReset(feed->pending_context);
	feed->pending = NULL;
	feed->npending = feed->pending_room = 0;
	feed->has_advanced = false;
	feed->fetch_fault = NULL;
}

/* A pending record's topic is the very string that its Topic has. */
static Partition *
partition_of(const Feed *feed, const Record *record)
{
	ListCell *cell;

	foreach (cell, feed->topics)
		if (((Topic *) lfirst(cell))->name == record->topic)
			return &((Topic *) lfirst(cell))->partitions[record->partition];
	elog(ERROR, "a pending record has no topic");
}

/* Sets how far each partition will have come once the stretch has committed. */
static void
aim_partitions(const Stretch *stretch)
{
	Feed *feed = stretch->feed;
	bool is_last = stretch->first + stretch->count == feed->npending;
	ListCell *cell;

	foreach (cell, feed->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			partition->storing = is_last ? partition->read : partition->stored;
	for (int i = stretch->first; i < stretch->first + stretch->count; i++)
	{
		const Record *record = &feed->pending[i];
		Partition *partition = partition_of(feed, record);

		partition->storing = Max(partition->storing, record->offset + 1);
		partition->storing_time = record->time;
	}
}

static List *
list_advances(const Feed *feed)
{
	List *advances = NIL;
	ListCell *cell;

	foreach (cell, feed->topics)
	{
		Topic *topic = lfirst(cell);

		for_each_partition (partition, topic)
		{
			Advance *advance;

			if (partition->storing == partition->stored)
				continue;
			advance = palloc(sizeof(Advance));
			*advance = (Advance){{topic->name, partition - topic->partitions, partition->storing},
								 partition->stored};
			advances = lappend(advances, advance);
		}
	}
	return advances;
}

static void
write_stretch(void *arg)
{
	const Stretch *stretch = arg;
	Feed *feed = stretch->feed;
	Sink *sink = feed_lock_sink(feed, ShareLock);
	Tally tally = {.fetch_seconds = feed->fetch_seconds};

	if (sink == NULL)
		return;
	if (stretch->count > 0)
	{
		SinkPlan *plan = plan_open(sink, RowExclusiveLock);

		/* Also those of the tables that triggers write: at commit no record could be blamed. */
		AfterTriggerSetState(
			&(ConstraintsSetStmt){.type = T_ConstraintsSetStmt, .deferred = false});
		batch_apply_or_park(plan, feed->pending + stretch->first, stretch->count, &tally);
		plan_close(plan);
		tally_store(sink, &tally);
	}
	offsets_advance(sink->id, list_advances(feed));
}

static void
note_committed(Feed *feed)
{
	ListCell *cell;

	foreach (cell, feed->topics)
	{
		for_each_partition (partition, (Topic *) lfirst(cell))
		{
			if (partition->storing == partition->stored)
				continue;
			partition->stored = partition->storing;
			partition->end = Max(partition->end, partition->stored);
			if (!TIMESTAMP_NOT_FINITE(partition->storing_time))
				partition->complete_until = partition->storing_time;
		}
	}
	feed->fetch_seconds = 0;
	feed_note_progress(feed);
}

/*
 * A record can stop the sink, through on_error or max_parked.  Then the stretch is halved until
 * that record is alone, so that all before it land and the offsets point right at it.
 */
static ErrorData *
commit_pending(Feed *feed)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww batch", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	Stretch stretch = {feed, 0, feed->npending};
	ErrorData *error;

	do
	{
		MemoryContextReset(context);
		stretch.count = Min(stretch.count, feed->npending - stretch.first);
		aim_partitions(&stretch);
		error = try_in_transaction(write_stretch, &stretch);
		if (feed->retired ||
			(error != NULL && (stretch.count <= 1 || fault_kind(error, false) != FAULT_BAD)))
			break;
		if (error != NULL)
			stretch.count /= 2;
		else
		{
			note_committed(feed);
			stretch.first += stretch.count;
		}
	} while (stretch.first < feed->npending);

	MemoryContextSwitchTo(outer);
	if (error == NULL)
		MemoryContextDelete(context);
	return error;
}

void
feed_commit(Feed *feed)
{
	ErrorData *error = NULL;

	if (!feed->has_advanced && feed->fetch_fault == NULL)
		return;
	if (feed->has_advanced)
	{
		pgstat_report_activity(STATE_RUNNING,
							   psprintf("applying records for sink \"%s\"", feed->sink->name));
		error = commit_pending(feed);
		pgstat_report_activity(STATE_IDLE, NULL);
	}

	if (error != NULL)
		feed_handle_error(feed, error);
	else if (feed->fetch_fault != NULL)
		feed_back_off(feed, feed->fetch_fault);
	else if (!feed->retired)
		feed_publish(feed, false);
	feed_drop_pending(feed);
}
