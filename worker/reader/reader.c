/*
 * reader.c
 *		A reader's life, and how it takes records from a consumer.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "reader/loss.h"
#include "reader/reader.h"
#include "runtime/transaction.h"

Reader *
reader_create(ServedSink *served)
{
	Reader *reader = palloc0(sizeof(Reader));

	reader->served = served;
	reader->context =
		AllocSetContextCreate(CurrentMemoryContext, "lww topics", ALLOCSET_START_SMALL_SIZES);
	reader->fetched.context = AllocSetContextCreate(CurrentMemoryContext, "lww fetched records",
													ALLOCSET_START_SMALL_SIZES);
	return reader;
}

void
reader_join(Reader *reader, Cluster *cluster)
{
	MemoryContext outer = MemoryContextSwitchTo(cluster->context);

	cluster->readers = lappend(cluster->readers, reader);
	MemoryContextSwitchTo(outer);
	reader->cluster = cluster;
}

void
reader_stop(Reader *reader)
{
	ListCell *cell;

	foreach (cell, reader->topics)
		cluster_unassign(lfirst(cell));
	MemoryContextReset(reader->context);
	reader_forget_fetched(reader);
	*reader = (Reader){
		.served = reader->served,
		.cluster = reader->cluster,
		.bad_refreshes = reader->bad_refreshes,
		.fetch_seconds = reader->fetch_seconds,
		.context = reader->context,
		.fetched = reader->fetched,
	};
}

void
reader_leave(Reader *reader)
{
	reader_stop(reader);
	if (reader->cluster != NULL)
		reader->cluster->readers = list_delete_ptr(reader->cluster->readers, reader);
	reader->cluster = NULL;
}

/*
 * Moves on to an offset beyond the next.  Those between were transaction markers or aborted
 * records, or compaction has removed them.  Returns false if the sink must stop before the gap.
 */
static bool
cross_gap(Topic *topic, Partition *partition, int64 offset)
{
	Reader *reader = topic->reader;
	const Sink *sink = reader->served->sink;
	char *loss = loss_in_gap(topic, partition, offset);

	if (loss != NULL && sink->on_offset_lost == ON_LOSS_STOP)
	{
		reader->fault = MemoryContextStrdup(reader->context, loss);
		reader->fault_is_loss = true;
		return false;
	}
	if (loss != NULL)
	{
		loss_warn(sink, loss);
		partition->unread_since = GetCurrentTimestamp();
	}
	partition->read = offset;
	reader->has_advanced = true;
	return true;
}

void
reader_accept(Topic *topic, const Delivery *delivery)
{
	const Record *record = &delivery->record;
	Reader *reader = topic->reader;
	Partition *partition;
	bool follows_gap;
	Record *copy;

	if (record->partition >= topic->npartitions || !topic->partitions[record->partition].assigned ||
		topic->partitions[record->partition].throttled || reader->fault != NULL)
		return;
	partition = &topic->partitions[record->partition];

	if (delivery->kind == DELIVERY_FAULT)
	{
		reader->fault = MemoryContextStrdup(reader->context, delivery->fault);
		return;
	}
	follows_gap =
		topic->is_compacted && record->offset > Max(partition->read, partition->stored.read_until);
	if (record->offset < partition->read ||
		(record->offset > partition->read && !cross_gap(topic, partition, record->offset)) ||
		delivery->kind != DELIVERY_RECORD)
		return;

	/* We copy it, since keeping librdkafka's message would pin the whole fetch that it came in. */
	copy = record_buffer_add(&reader->fetched, record);
	copy->topic = topic->name;
	copy->follows_gap = follows_gap;
	copy->overwrites =
		partition->stored.repairing && record->offset < partition->stored.repair_until;
	partition->read++;
	partition->unread_since =
		Max(partition->unread_since, Min(record->time, reader->cluster->refresh.began_at));
	reader->has_advanced = true;
}

void
reader_forget_fetched(Reader *reader)
{
	record_buffer_reset(&reader->fetched);
}

Partition *
reader_partition_of(const Reader *reader, const Record *record)
{
	ListCell *cell;

	foreach (cell, reader->topics)
		if (((Topic *) lfirst(cell))->name == record->topic)
			return &((Topic *) lfirst(cell))->partitions[record->partition];
	elog(ERROR, "a fetched record has no topic");
}

static void
refuse_loss(void *arg)
{
	const Reader *reader = arg;

	loss_refuse(reader->served->sink, reader->fault);
}

ErrorData *
reader_loss_error(Reader *reader)
{
	return reader->fault_is_loss ? try_in_transaction(refuse_loss, reader) : NULL;
}

bool
reader_has_read_repair(const Reader *reader)
{
	ListCell *cell;

	if (!reader->is_repairing)
		return false;
	foreach (cell, reader->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			if (partition->stored.repairing &&
				partition->read < (partition->end < 0
									   ? partition->stored.repair_until
									   : Min(partition->stored.repair_until, partition->end)))
				return false;
	return true;
}
