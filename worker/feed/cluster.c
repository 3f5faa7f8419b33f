/*
 * cluster.c
 *		A worker's connections to one lww_kafka server: when to survey, and who gets each record.
 */
#include "postgres.h"

#include "portability/instr_time.h"
#include "utils/memutils.h"

#include "feed/cluster.h"
#include "feed/group.h"
#include "runtime/slots.h"

#define SURVEY_INTERVAL_MS 2000

/* Probes fetch records, so they are held to this share of the time. */
#define PROBING_SHARE 0.02

/* It doubles whenever it runs out, so that a fetch which is merely slow gets through in the end. */
static int patience_ms = 10000;
#define MAX_PATIENCE_MS (20 * 60 * 1000)

Cluster *
cluster_open(const KafkaOptions *options)
{
	/* Until it is whole it goes with the caller's context, if that meets an error. */
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww cluster", ALLOCSET_START_SMALL_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	Cluster *cluster = palloc0(sizeof(Cluster));

	cluster->context = context;
	cluster->options = options_copy(options);
	cluster->thread = metadata_thread_start(cluster->options, cluster->options->group);
	MemoryContextSwitchTo(outer);
	MemoryContextSetParent(context, TopMemoryContext);
	return cluster;
}

void
cluster_close(Cluster *cluster)
{
	while (cluster->feeds != NIL)
		cluster_remove_feed(cluster, linitial(cluster->feeds));
	MemoryContextDelete(cluster->context);
}

void
cluster_add_feed(Cluster *cluster, Feed *feed)
{
	MemoryContext outer = MemoryContextSwitchTo(cluster->context);

	cluster->feeds = lappend(cluster->feeds, feed);
	MemoryContextSwitchTo(outer);
	feed->cluster = cluster;
	feed_publish(feed, false);
}

void
cluster_remove_feed(Cluster *cluster, Feed *feed)
{
	cluster->feeds = list_delete_ptr(cluster->feeds, feed);
	feed_destroy(feed);
}

static Topic *
lane_find_topic(const Lane *lane, const char *name)
{
	ListCell *cell;

	foreach (cell, lane->topics)
		if (strcmp(((Topic *) lfirst(cell))->name, name) == 0)
			return lfirst(cell);
	return NULL;
}

static Lane *
find_free_lane(Cluster *cluster, const char *topic)
{
	Lane *lane;
	ListCell *cell;

	foreach (cell, cluster->lanes)
		if (lane_find_topic(lfirst(cell), topic) == NULL)
			return lfirst(cell);
	lane = palloc0(sizeof(Lane));
	lane->consumer = consumer_open(cluster->options);
	cluster->lanes = lappend(cluster->lanes, lane);
	return lane;
}

void
cluster_assign(Topic *topic, List *offsets)
{
	ListCell *cell;

	if (topic->lane == NULL)
	{
		Cluster *cluster = topic->feed->cluster;
		MemoryContext outer = MemoryContextSwitchTo(cluster->context);

		if (cluster->committer == NULL && worker_number == 0)
			cluster->committer = consumer_open(cluster->options);
		cluster->has_moved = true;
		topic->lane = find_free_lane(cluster, topic->name);
		topic->lane->topics = lappend(topic->lane->topics, topic);
		MemoryContextSwitchTo(outer);
	}
	consumer_assign(topic->lane->consumer, offsets);
	foreach (cell, offsets)
		topic->partitions[((PartitionOffset *) lfirst(cell))->partition].assigned = true;
}

/* librdkafka's own pause can lose records in older versions. */
void
cluster_throttle(Topic *topic, Partition *partition, bool throttled)
{
	List *offsets = list_make1(
		partition_offset_make(topic->name, partition->stored.partition, partition->read));

	(throttled ? consumer_unassign : consumer_assign)(topic->lane->consumer, offsets);
	partition->throttled = throttled;
}

void
cluster_unassign(Topic *topic)
{
	List *offsets = NIL;

	if (topic->lane == NULL)
		return;
	for_each_partition (partition, topic)
		if (partition->assigned && !partition->throttled)
			offsets = lappend(offsets, &partition->stored);
	topic->lane->topics = list_delete_ptr(topic->lane->topics, topic);
	consumer_unassign(topic->lane->consumer, offsets);
}

static bool
lane_is_behind(const Lane *lane)
{
	ListCell *cell;

	foreach (cell, lane->topics)
	{
		Topic *topic = lfirst(cell);

		for_each_partition (partition, topic)
			if (topic->feed->metadata_problem == NULL && partition->assigned &&
				!partition->throttled && partition->read < partition->end)
				return true;
	}
	return false;
}

/* After a broker's restart, librdkafka can stop fetching without a word.  Only a new client helps.
 */
static void
watch_for_stall(Cluster *cluster, Lane *lane)
{
	TimestampTz now = GetCurrentTimestamp();

	if (!lane_is_behind(lane))
		lane->starved_since = 0;
	else if (lane->starved_since == 0)
		lane->starved_since = now;
	else if (!cluster->is_stalled &&
			 TimestampDifferenceExceeds(lane->starved_since, now, patience_ms))
	{
		ereport(
			LOG,
			errmsg(
				"sink \"%s\" is behind and has fetched nothing for %d s, so the worker connects to server \"%s\" again",
				((Topic *) linitial(lane->topics))->feed->sink->name, patience_ms / 1000,
				cluster->options->server));
		cluster->is_stalled = true;
		patience_ms = Min(patience_ms * 2, MAX_PATIENCE_MS);
	}
}

static void
finish_survey(Cluster *cluster)
{
	ListCell *cell;

	if (cluster->metadata->error[0] != '\0')
		backoff_fail(&cluster->survey_backoff);
	else
		backoff_reset(&cluster->survey_backoff);
	cluster->next_survey_at =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), SURVEY_INTERVAL_MS);
	foreach (cell, cluster->feeds)
		if (((Feed *) lfirst(cell))->in_survey)
			feed_take_survey(lfirst(cell), cluster->metadata, cluster->survey_ticket);
	foreach (cell, cluster->lanes)
		watch_for_stall(cluster, lfirst(cell));
	if (cluster->metadata->spot_checks_us > 1000)
		cluster->next_probes_at =
			GetCurrentTimestamp() + (int64) (cluster->metadata->spot_checks_us / PROBING_SHARE);
	if (cluster->committer != NULL)
		group_copy_offsets(cluster);
	cluster->metadata = NULL;
}

static TimestampTz
next_survey_time(const Cluster *cluster, uint64 request)
{
	TimestampTz due = request != cluster->survey_ticket ? 0 : cluster->next_survey_at;
	ListCell *cell;

	foreach (cell, cluster->feeds)
	{
		const Feed *feed = lfirst(cell);

		if (!feed->surveyed && !feed->retired)
			due = Min(due, feed->backoff.until);

		if (feed->wants_survey_at != 0)
			due = Min(due, feed->wants_survey_at);

		/* A new problem is often gone in a moment, as when a topic is being made. */
		if (feed->metadata_problem != NULL && feed->sick_surveys < 5)
			due = Min(due, TimestampTzPlusMilliseconds(cluster->next_survey_at,
													   BACKOFF_MIN_MS - SURVEY_INTERVAL_MS));
	}
	return Max(due, Min(cluster->survey_backoff.until, cluster->next_survey_at));
}

static void
begin_survey(Cluster *cluster, uint64 request)
{
	Metadata *metadata = metadata_thread_prepare(cluster->thread);
	Thoroughness thoroughness =
		GetCurrentTimestamp() >= cluster->next_probes_at ? SURVEY_MOVED : SURVEY_ENDS;
	ListCell *cell;

	/* A survey that answers a ticket, or follows an outage, must not take a new log for the old. */
	if (cluster->survey_backoff.delay_ms > 0)
		thoroughness = SURVEY_ALL;
	cluster->survey_sent_at = GetCurrentTimestamp();
	foreach (cell, cluster->feeds)
	{
		Feed *feed = lfirst(cell);

		if (!feed->retired && (feed->surveyed || backoff_is_over(&feed->backoff)))
			feed_prepare_survey(feed, metadata,
								feed->surveyed_ticket != request ? SURVEY_ALL : thoroughness);
	}
	cluster->survey_ticket = request;
	cluster->next_survey_at =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), SURVEY_INTERVAL_MS);
	if (metadata->topics == NULL && !metadata->wants_all_names)
		return;
	cluster->metadata = metadata;
	metadata_thread_send(cluster->thread);
}

/* A large record gains nothing from a large batch, and is in memory several times over. */
static size_t
weight_of(const Record *record)
{
	size_t size = record_size(record);

	return size < BLCKSZ ? size : size * (FEED_MAX_BYTES / BATCH_MAX_BYTES);
}

/* Hands out up to a batch of the lane's records.  Returns whether its queue may hold more. */
static bool
drain_lane(Cluster *cluster, Lane *lane)
{
	Topic *topic = NULL;
	Delivery delivery;
	size_t bytes = 0;
	int count = 0;

	while (count < FEED_MAX_RECORDS && bytes < FEED_MAX_BYTES &&
		   consumer_poll(lane->consumer, &delivery))
	{
		count++;
		if (delivery.kind == DELIVERY_TROUBLE)
		{
			cluster->next_survey_at = Min(
				cluster->next_survey_at, Max(GetCurrentTimestamp(), cluster->survey_backoff.until));
			continue;
		}
		lane->starved_since = 0;
		if (topic == NULL || strcmp(topic->name, delivery.record.topic) != 0)
			topic = lane_find_topic(lane, delivery.record.topic);
		if (topic != NULL)
			feed_accept(topic, &delivery);
		bytes += weight_of(&delivery.record);
	}
	if (count > 0)
		consumer_refill(lane->consumer);
	return count > 0;
}

static bool
serve_lane(Cluster *cluster, Lane *lane)
{
	instr_time start;
	instr_time end;
	int64 records = 0;
	ListCell *cell;

	INSTR_TIME_SET_CURRENT(start);
	if (!drain_lane(cluster, lane))
		return false;
	INSTR_TIME_SET_CURRENT(end);
	INSTR_TIME_SUBTRACT(end, start);

	foreach (cell, cluster->feeds)
		records += ((Feed *) lfirst(cell))->npending;
	foreach (cell, cluster->feeds)
	{
		Feed *feed = lfirst(cell);

		feed->fetch_seconds += INSTR_TIME_GET_DOUBLE(end) * feed->npending / Max(records, 1);
		feed_commit(feed);
	}
	return true;
}

TimestampTz
cluster_work(Cluster *cluster, uint64 request)
{
	bool busy = false;
	ListCell *cell;

	if (cluster->metadata != NULL && metadata_thread_is_done(cluster->thread))
		finish_survey(cluster);
	if (cluster->metadata == NULL && GetCurrentTimestamp() >= next_survey_time(cluster, request))
		begin_survey(cluster, request);
	foreach (cell, cluster->lanes)
		busy |= serve_lane(cluster, lfirst(cell));

	foreach (cell, cluster->feeds)
	{
		if (((Feed *) lfirst(cell))->has_mergeable)
			feed_commit(lfirst(cell));
		busy |= ((Feed *) lfirst(cell))->has_mergeable;
	}
	if (busy)
		return 0;
	return cluster->metadata != NULL ? DT_NOEND : next_survey_time(cluster, request);
}
