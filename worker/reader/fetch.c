/*
 * fetch.c
 *		Moves records from a cluster's shared consumers to the readers that they are for.
 */
#include "postgres.h"

#include "portability/instr_time.h"

#include "catalog/stored_record.h"
#include "reader/fetch.h"
#include "reader/reader.h"

/*
 * How long a consumer that is behind may deliver nothing.  This doubles whenever it runs out, so
 * that a fetch which is merely slow gets through in the end.
 */
static int patience_ms = 10000;
#define MAX_PATIENCE_MS (20 * 60 * 1000)

/*
 * What a record counts for against FETCH_MAX_BYTES.  A large one counts for more than its size,
 * since it gains nothing from a large batch, and is in memory several times over.
 */
static size_t
weight_of(const Record *record)
{
	size_t size = record_size(record);

	return size < BLCKSZ ? size : size * (FETCH_MAX_BYTES / BATCH_MAX_BYTES);
}

static bool
poll_consumer(Cluster *cluster, SharedConsumer *from)
{
	Refresh *refresh = &cluster->refresh;
	Topic *topic = NULL;
	Delivery delivery;
	size_t bytes = 0;
	int count = 0;

	while (count < FETCH_MAX_RECORDS && bytes < FETCH_MAX_BYTES &&
		   consumer_poll(from->consumer, &delivery))
	{
		count++;

		/* An early refresh will find out what is wrong, and report it. */
		if (delivery.kind == DELIVERY_TROUBLE)
		{
			refresh->next_at =
				Min(refresh->next_at, Max(GetCurrentTimestamp(), refresh->backoff.until));
			continue;
		}
		from->starved_since = 0;
		if (topic == NULL || strcmp(topic->name, delivery.record.topic) != 0)
			topic = shared_consumer_find_topic(from, delivery.record.topic);
		if (topic != NULL)
			reader_accept(topic, &delivery);
		bytes += weight_of(&delivery.record);
	}
	if (count > 0)
		consumer_refill(from->consumer);
	return count > 0;
}

/* Each reader is charged by its share of the records. */
static void
charge_time(const Cluster *cluster, double seconds)
{
	int64 records = 0;
	ListCell *cell;

	foreach (cell, cluster->readers)
		records += ((Reader *) lfirst(cell))->fetched.count;
	foreach (cell, cluster->readers)
	{
		Reader *reader = lfirst(cell);

		reader->fetch_seconds += seconds * reader->fetched.count / Max(records, 1);
	}
}

bool
fetch_records(Cluster *cluster, SharedConsumer *from)
{
	instr_time start;
	instr_time end;

	INSTR_TIME_SET_CURRENT(start);
	if (!poll_consumer(cluster, from))
		return false;
	INSTR_TIME_SET_CURRENT(end);
	INSTR_TIME_SUBTRACT(end, start);
	charge_time(cluster, INSTR_TIME_GET_DOUBLE(end));
	return true;
}

/* Do the brokers have records that the consumer should be delivering? */
static bool
is_behind(const SharedConsumer *consumer)
{
	ListCell *cell;

	foreach (cell, consumer->topics)
	{
		Topic *topic = lfirst(cell);

		for_each_partition (partition, topic)
			if (!topic->reader->has_problem && partition->assigned && !partition->throttled &&
				partition->read < partition->end)
				return true;
	}
	return false;
}

static void
declare_stall(Cluster *cluster, const SharedConsumer *consumer)
{
	const Topic *topic = linitial(consumer->topics);

	ereport(
		LOG,
		errmsg(
			"sink \"%s\" is behind and has fetched nothing for %d s, so the worker connects to server \"%s\" again",
			topic->reader->served->sink->name, patience_ms / 1000, cluster->options->server));
	cluster->is_stalled = true;
	patience_ms = Min(patience_ms * 2, MAX_PATIENCE_MS);
}

/*
 * After a broker's restart, librdkafka can stop fetching and report no error.  Only a new client
 * helps then.
 */
void
fetch_watch_for_stall(Cluster *cluster)
{
	TimestampTz now = GetCurrentTimestamp();
	ListCell *cell;

	foreach (cell, cluster->consumers)
	{
		SharedConsumer *consumer = lfirst(cell);

		if (!is_behind(consumer))
			consumer->starved_since = 0;
		else if (consumer->starved_since == 0)
			consumer->starved_since = now;
		else if (!cluster->is_stalled &&
				 TimestampDifferenceExceeds(consumer->starved_since, now, patience_ms))
			declare_stall(cluster, consumer);
	}
}
