/*
 * refresh.c
 *		Starts a reader's partitions, and watches that what it has stored still fits its topics.
 *
 * A partition is fetched only once its offset is stored, and a refresh has shown that its log is
 * still the one that the offset belongs to.  Later refreshes bring new topics and partitions, and
 * the ends by which lag is measured.
 */
#include "postgres.h"

#include "catalog/dependencies.h"
#include "kafka/topics.h"
#include "reader/loss.h"
#include "reader/offset_versions.h"
#include "reader/refresh.h"
#include "runtime/slots.h"
#include "runtime/transaction.h"

/* A new problem is often gone in a moment, as when a topic is being made, so we soon look again. */
#define QUICK_RETRIES 5

TimestampTz
refresh_wanted_at(const Reader *reader)
{
	if (!reader->has_problem || reader->bad_refreshes >= QUICK_RETRIES)
		return DT_NOEND;
	return TimestampTzPlusMilliseconds(reader->cluster->refresh.next_at,
									   BACKOFF_MIN_MS - REFRESH_INTERVAL_MS);
}

static Topic *
find_or_add_topic(Reader *reader, const char *name)
{
	MemoryContext outer;
	Topic *topic;
	ListCell *cell;

	foreach (cell, reader->topics)
		if (strcmp(((Topic *) lfirst(cell))->name, name) == 0)
			return lfirst(cell);
	outer = MemoryContextSwitchTo(reader->context);
	topic = palloc(sizeof(Topic));
	*topic = (Topic){.name = pstrdup(name), .reader = reader, .partitions = palloc(0)};
	reader->topics = lappend(reader->topics, topic);
	MemoryContextSwitchTo(outer);
	return topic;
}

/* Sets a partition to an offset from the catalog, adding it and its topic if they are new. */
static void
adopt_offset(Reader *reader, const PartitionOffset *stored)
{
	Topic *topic = find_or_add_topic(reader, stored->topic);
	Partition *partition;

	if (stored->partition >= topic->npartitions)
		topic->partitions =
			repalloc(topic->partitions, (stored->partition + 1) * sizeof(Partition));
	for (; stored->partition >= topic->npartitions; topic->npartitions++)
	{
		PartitionOffset none = {topic->name, topic->npartitions, -1, NO_FINGERPRINT,
								NO_FINGERPRINT};

		topic->partitions[topic->npartitions] =
			(Partition){.stored = none, .at_refresh = none, .read = -1, .end = -1, .goal = -1};
	}
	partition = &topic->partitions[stored->partition];
	partition->stored = *stored;
	partition->stored.topic = topic->name;
	partition->read = stored->next_offset;
	partition->complete_until = partition->unread_since = stored->unread_since;
	reader->is_repairing |= stored->repairing;
}

static void
load_topics(void *arg)
{
	Reader *reader = arg;
	const Sink *sink = reader->served->sink;
	ListCell *cell;

	if (served_sink_lock(reader->served, ShareLock) == NULL)
		return;
	if (worker_number == 0)
		dependencies_restore(sink);
	foreach (cell, topics_expand(sink->topics, NULL))
		find_or_add_topic(reader, lfirst(cell));
	foreach (cell, offsets_load(sink->id, worker_number))
		adopt_offset(reader, lfirst(cell));
	reader->is_loaded = true;
}

/*
 * A partition that is about to start has both its fingerprints checked.  One that is being fetched
 * has only its anchor checked, and only as often as "checks" says.
 */
static void
ask_about_topic(Topic *topic, TopicMetadata *asked, SpotChecks checks)
{
	asked->wants_settings |= topic->consumer == NULL;
	for_each_partition (partition, topic)
	{
		const PartitionOffset *stored = &partition->stored;

		partition->at_refresh = *stored;
		if (!partition->assigned)
			metadata_add_spot_check(asked, stored->partition, stored->last.offset);
		else
			partition->at_refresh.last = NO_FINGERPRINT;
		partition->is_spot_checked =
			!partition->assigned || checks == CHECK_ALL ||
			(checks == CHECK_MOVED && stored->last.offset != stored->anchor.offset);
		partition->next_anchor = stored->last;
		if (partition->is_spot_checked)
			metadata_add_spot_check(asked, stored->partition, stored->anchor.offset);
	}
}

ErrorData *
refresh_ask(Reader *reader)
{
	const Refresh *refresh = &reader->cluster->refresh;
	ErrorData *error = reader->is_loaded ? NULL : try_in_transaction(load_topics, reader);
	SpotChecks checks;
	ListCell *cell;

	if (error != NULL || reader->served->is_retired)
		return error;

	/* A session that waits must not be told that we have caught up with a log that was replaced. */
	checks = reader->checked_request != refresh->request ? CHECK_ALL : refresh->checks;
	foreach (cell, reader->topics)
	{
		Topic *topic = lfirst(cell);

		ask_about_topic(topic, metadata_add_topic(refresh->metadata, topic->name), checks);
	}
	refresh->metadata->wants_all_names |= topics_have_pattern(reader->served->sink->topics) &&
										  (checks != CHECK_NONE || !reader->knows_all_topics);
	reader->is_in_refresh = true;
	return NULL;
}

static bool
is_new_partition(const Topic *topic, int number)
{
	return number >= topic->npartitions || topic->partitions[number].stored.next_offset < 0;
}

/* A partition that is new to the sink starts at its beginning. */
static void
store_new_partitions(Topic *topic, const TopicMetadata *found)
{
	List *added = NIL;
	Sink *sink;
	ListCell *cell;

	for (int i = 0; i < found->npartitions; i++)
		if (found->partitions[i].answered && is_new_partition(topic, i))
			added =
				lappend(added, partition_offset_make(topic->name, i, found->partitions[i].start));
	if (added == NIL || (sink = served_sink_lock(topic->reader->served, ShareLock)) == NULL)
		return;
	if (offsets_are_versions(sink) && topic->npartitions > 0)
		offset_versions_refuse(psprintf("topic \"%s\" has new partitions", topic->name));

	/* A topic's first partitions are stored all together, or the rest would look added later. */
	if (topic->npartitions == 0 && list_length(added) < found->npartitions)
		return;
	offsets_store(sink, added, false);

	/* We read them back, since another worker may have stored them first, with earlier starts. */
	foreach (cell, offsets_load(sink->id, worker_number))
	{
		const PartitionOffset *stored = lfirst(cell);

		if (strcmp(stored->topic, topic->name) == 0 && stored->partition < found->npartitions &&
			is_new_partition(topic, stored->partition))
			adopt_offset(topic->reader, stored);
	}
}

/* Notes what the brokers have said of each partition, and starts those that are not fetched yet. */
static void
update_partitions(Topic *topic, const TopicMetadata *found)
{
	Cluster *cluster = topic->reader->cluster;
	List *to_start = NIL;

	for_each_partition (partition, topic)
	{
		const PartitionMetadata *range = &found->partitions[partition - topic->partitions];
		PartitionOffset *stored = &partition->stored;

		if (!range->answered || stored->next_offset < 0)
			continue;
		partition->end = Max(range->end, stored->next_offset);

		/* A topic that is deleted in the middle of a refresh has offsets, but no id. */
		if (memcmp(&found->id, &(pg_uuid_t){0}, UUID_LEN) != 0)
			stored->topic_id = found->id;
		if (partition->read >= range->end)
			partition->read_through = cluster->refresh.began_at;
		if (stored->next_offset >= range->end)
			partition->complete_until = partition->unread_since = cluster->refresh.began_at;

		/* The old anchor was still there after the next had been read, so both are of one log. */
		if (partition->is_spot_checked && partition->next_anchor.offset >= 0)
			stored->anchor = partition->next_anchor;
		if (partition->assigned)
			continue;
		partition->missed_until = stored->last.offset >= 0 ? range->end : 0;
		to_start = lappend(to_start, stored);
	}
	cluster_assign(cluster, topic, to_start);
}

static void
review_topics(void *arg)
{
	Reader *reader = arg;
	ServedSink *served = reader->served;
	const Metadata *metadata = reader->cluster->refresh.metadata;
	ListCell *cell;

	foreach (cell, reader->topics)
	{
		Topic *topic = lfirst(cell);
		const TopicMetadata *found = metadata_find_topic(metadata, topic->name);

		if (found->error != RD_KAFKA_RESP_ERR_NO_ERROR)
			continue;
		if (found->has_settings)
		{
			topic->has_settings = true;
			topic->is_compacted = found->is_compacted;
			topic->delete_retention_ms = found->delete_retention_ms;
		}
		loss_review_topic(served, topic, found);
		if (!served->is_retired)
			store_new_partitions(topic, found);
		if (served->is_retired)
			return;
		update_partitions(topic, found);
	}
	if (metadata->all_names != NULL)
		foreach (cell, topics_expand(served->sink->topics, metadata))
			find_or_add_topic(reader, lfirst(cell));
}

/* That a topic has gone is no problem if only a pattern asks for it. */
static char *
find_problem(const Reader *reader, const Metadata *metadata)
{
	const KafkaOptions *options = reader->cluster->options;
	char *problem = metadata_problem(metadata, options);
	ListCell *cell;

	foreach (cell, reader->topics)
	{
		const TopicMetadata *found = metadata_find_topic(metadata, ((Topic *) lfirst(cell))->name);

		if (problem == NULL &&
			(!topic_is_absent(found) || strings_contain(reader->served->sink->topics, found->name)))
			problem = topic_problem(found, options);
	}
	return problem;
}

ErrorData *
refresh_take(Reader *reader, const char **problem)
{
	const Refresh *refresh = &reader->cluster->refresh;

	*problem = find_problem(reader, refresh->metadata);
	reader->is_in_refresh = false;
	if (refresh->metadata->error[0] == '\0')
	{
		int ntopics = list_length(reader->topics);
		ErrorData *error = try_in_transaction(review_topics, reader);

		if (error != NULL || reader->served->is_retired)
			return error;

		/* If a pattern has found more topics, it takes another refresh to start them. */
		reader->knows_all_topics = list_length(reader->topics) == ntopics;
	}
	reader->has_problem = *problem != NULL;
	reader->bad_refreshes = reader->has_problem ? Min(reader->bad_refreshes + 1, QUICK_RETRIES) : 0;
	if (!reader->has_problem && reader->knows_all_topics)
		reader->checked_request = refresh->request;

	/* A repair may have nothing to read, and still needs a commit to end it. */
	reader->has_advanced |= reader->knows_all_topics && reader_has_read_repair(reader);
	return NULL;
}
