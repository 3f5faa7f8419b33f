/*
 * topic_scan.c
 *		Reads given ranges of offsets once, in a session, interruptibly.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "catalog/offsets.h"
#include "catalog/stored_record.h"
#include "kafka/threads.h"
#include "kafka/topic_scan.h"

#define SILENCE_LIMIT_MS 30000

typedef struct Range
{
	PartitionOffset start;
	int64 end;
} Range;

struct TopicScan
{
	MemoryContext context;
	const KafkaOptions *options;
	TimestampTz deadline;
	Consumer *consumer; /* NULL until the first read */
	List *unfinished;   /* of Ranges, each of which starts with a PartitionOffset */
	Range *recent;
};

TopicScan *
topic_scan_begin(const KafkaOptions *options)
{
	TopicScan *scan = palloc(sizeof(TopicScan));

	*scan = (TopicScan){CurrentMemoryContext, options, DT_NOEND};
	return scan;
}

void
topic_scan_set_deadline(TopicScan *scan, TimestampTz deadline)
{
	scan->deadline = deadline;
}

void
topic_scan_add(TopicScan *scan, const char *topic, int32 partition, int64 start, int64 end)
{
	MemoryContext outer = MemoryContextSwitchTo(scan->context);
	Range *range = palloc(sizeof(Range));

	*range = (Range){{pstrdup(topic), partition, start}, end};
	if (start < end)
		scan->unfinished = lappend(scan->unfinished, range);
	MemoryContextSwitchTo(outer);
}

static bool
range_has(const Range *range, const Record *record)
{
	return range != NULL && range->start.partition == record->partition &&
		   strcmp(range->start.topic, record->topic) == 0;
}

static Range *
find_range(TopicScan *scan, const Record *record)
{
	ListCell *cell;

	if (range_has(scan->recent, record))
		return scan->recent;
	foreach (cell, scan->unfinished)
		if (range_has(lfirst(cell), record))
			return scan->recent = lfirst(cell);
	return NULL;
}

/* Returns whether the delivery is a record that is wanted, and then fills in a copy. */
static bool
take_delivery(TopicScan *scan, const Delivery *delivery, Record *copy)
{
	const Record *record = &delivery->record;
	Range *range = delivery->kind != DELIVERY_TROUBLE ? find_range(scan, record) : NULL;
	bool is_wanted;

	if (range == NULL)
		return false;
	if (delivery->kind == DELIVERY_FAULT)
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE), errmsg("%s", delivery->fault));

	is_wanted = delivery->kind == DELIVERY_RECORD && record->offset < range->end;
	if (is_wanted)
	{
		*copy = record_copy(record);
		copy->topic = range->start.topic;
	}
	if (delivery->kind == DELIVERY_END || record->offset + 1 >= range->end)
	{
		consumer_unassign(scan->consumer, list_make1(range));
		scan->unfinished = list_delete_ptr(scan->unfinished, range);
		scan->recent = NULL;
	}
	return is_wanted;
}

int
topic_scan_next(TopicScan *scan, Record **records)
{
	TimestampTz began = GetCurrentTimestamp();
	Delivery delivery;
	size_t bytes = 0;
	int count = 0;

	if (scan->consumer == NULL && scan->unfinished != NIL)
	{
		MemoryContext outer = MemoryContextSwitchTo(scan->context);

		scan->consumer = consumer_open(scan->options);
		consumer_assign(scan->consumer, scan->unfinished);
		MemoryContextSwitchTo(outer);
	}

	*records = palloc(BATCH_MAX_RECORDS * sizeof(Record));
	while (scan->unfinished != NIL && count < BATCH_MAX_RECORDS && bytes < BATCH_MAX_BYTES)
	{
		CHECK_FOR_INTERRUPTS();
		if (consumer_poll(scan->consumer, &delivery))
		{
			if (take_delivery(scan, &delivery, &(*records)[count]))
				bytes += record_size(&(*records)[count++]);
			continue;
		}
		if (count > 0)
			break;
		if (TimestampDifferenceExceeds(began, GetCurrentTimestamp(), SILENCE_LIMIT_MS))
			ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
					errmsg("the brokers of server \"%s\" have stopped answering",
						   scan->options->server));
		consumer_refill(scan->consumer);
		if (!threads_wait_until(scan->deadline, WAIT_KAFKA))
			break;
	}
	if (scan->consumer != NULL)
		consumer_refill(scan->consumer);
	return count;
}
