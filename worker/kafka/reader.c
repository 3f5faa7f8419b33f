/*
 * reader.c
 *		Reads stretches of topics in a session, interruptibly.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "apply/batch.h"
#include "catalog/offsets.h"
#include "kafka/reader.h"
#include "kafka/threads.h"

#define SILENCE_LIMIT_MS 30000

typedef struct Range
{
	PartitionOffset position;
	int64 end;
} Range;

struct Reader
{
	MemoryContext context;
	const KafkaOptions *options;
	Consumer *consumer; /* NULL until the first read */
	List *unfinished;   /* of Ranges, each of which is also a PartitionOffset */
	Range *recent;
};

Reader *
reader_open(const KafkaOptions *options)
{
	Reader *reader = palloc(sizeof(Reader));

	*reader = (Reader){CurrentMemoryContext, options};
	return reader;
}

void
reader_add(Reader *reader, const char *topic, int32 partition, int64 start, int64 end)
{
	MemoryContext outer = MemoryContextSwitchTo(reader->context);
	Range *range = palloc(sizeof(Range));

	*range = (Range){{pstrdup(topic), partition, start}, end};
	if (start < end)
		reader->unfinished = lappend(reader->unfinished, range);
	MemoryContextSwitchTo(outer);
}

static bool
range_has(const Range *range, const Record *record)
{
	return range != NULL && range->position.partition == record->partition &&
		   strcmp(range->position.topic, record->topic) == 0;
}

static Range *
find_range(Reader *reader, const Record *record)
{
	ListCell *cell;

	if (range_has(reader->recent, record))
		return reader->recent;
	foreach (cell, reader->unfinished)
		if (range_has(lfirst(cell), record))
			return reader->recent = lfirst(cell);
	return NULL;
}

/* Returns whether the delivery is a record that is wanted, and then fills in a copy. */
static bool
take_delivery(Reader *reader, const Delivery *delivery, Record *copy)
{
	const Record *record = &delivery->record;
	Range *range = delivery->kind != DELIVERY_TROUBLE ? find_range(reader, record) : NULL;
	bool is_wanted;

	if (range == NULL)
		return false;
	if (delivery->kind == DELIVERY_FAULT)
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE), errmsg("%s", delivery->fault));

	is_wanted = delivery->kind == DELIVERY_RECORD && record->offset < range->end;
	if (is_wanted)
	{
		*copy = record_copy(record);
		copy->topic = range->position.topic;
	}
	if (delivery->kind == DELIVERY_END || record->offset + 1 >= range->end)
	{
		consumer_unassign(reader->consumer, list_make1(range));
		reader->unfinished = list_delete_ptr(reader->unfinished, range);
		reader->recent = NULL;
	}
	return is_wanted;
}

int
reader_next(Reader *reader, Record **records)
{
	TimestampTz began = GetCurrentTimestamp();
	Delivery delivery;
	size_t bytes = 0;
	int count = 0;

	if (reader->consumer == NULL && reader->unfinished != NIL)
	{
		MemoryContext outer = MemoryContextSwitchTo(reader->context);

		reader->consumer = consumer_open(reader->options);
		consumer_assign(reader->consumer, reader->unfinished);
		MemoryContextSwitchTo(outer);
	}

	*records = palloc(BATCH_MAX_RECORDS * sizeof(Record));
	while (reader->unfinished != NIL && count < BATCH_MAX_RECORDS && bytes < BATCH_MAX_BYTES)
	{
		CHECK_FOR_INTERRUPTS();
		if (consumer_poll(reader->consumer, &delivery))
		{
			if (take_delivery(reader, &delivery, &(*records)[count]))
				bytes += record_size(&(*records)[count++]);
			continue;
		}
		if (count > 0)
			break;
		if (TimestampDifferenceExceeds(began, GetCurrentTimestamp(), SILENCE_LIMIT_MS))
			ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
					errmsg("the brokers of server \"%s\" have stopped answering",
						   reader->options->server));
		consumer_refill(reader->consumer);
		threads_wait(1000, WAIT_KAFKA);
	}
	if (reader->consumer != NULL)
		consumer_refill(reader->consumer);
	return count;
}
