/*
 * feed_survey.c
 *		Starts a feed's partitions, and watches that what it has stored still fits its topics.
 *
 * A partition is fetched only once its offset is stored and a survey has shown that the log is
 * the one it was.  Later surveys bring new topics and partitions, and the ends for measuring lag.
 */
#include "postgres.h"

#include "feed/cluster.h"
#include "feed/loss.h"
#include "kafka/topics.h"
#include "reader/offset_versions.h"
#include "runtime/slots.h"
#include "runtime/transaction.h"

typedef struct Review
{
	Feed *feed;
	const Metadata *metadata;
} Review;

static Topic *
find_or_add_topic(Feed *feed, const char *name)
{
	MemoryContext outer;
	Topic *topic;
	ListCell *cell;

	foreach (cell, feed->topics)
		if (strcmp(((Topic *) lfirst(cell))->name, name) == 0)
			return lfirst(cell);
	outer = MemoryContextSwitchTo(feed->run_context);
	topic = palloc(sizeof(Topic));
	*topic = (Topic){.name = pstrdup(name), .feed = feed, .partitions = palloc(0)};
	feed->topics = lappend(feed->topics, topic);
	MemoryContextSwitchTo(outer);
	return topic;
}

static void
adopt_position(Feed *feed, const PartitionOffset *place)
{
	Topic *topic = find_or_add_topic(feed, place->topic);
	Partition *partition;

	if (place->partition >= topic->npartitions)
		topic->partitions = repalloc(topic->partitions, (place->partition + 1) * sizeof(Partition));
	for (; place->partition >= topic->npartitions; topic->npartitions++)
	{
		PartitionOffset none = {topic->name, topic->npartitions, -1, NO_FINGERPRINT,
								NO_FINGERPRINT};

		topic->partitions[topic->npartitions] =
			(Partition){.stored = none, .at_survey = none, .read = -1, .end = -1, .goal = -1};
	}
	partition = &topic->partitions[place->partition];
	partition->stored = *place;
	partition->stored.topic = topic->name;
	partition->read = place->next_offset;
	partition->complete_until = partition->unread_since = place->unread_since;
	feed->repairing |= place->repairing;
}

static void
load_topics(void *arg)
{
	Feed *feed = arg;
	ListCell *cell;

	if (feed_lock_sink(feed, ShareLock) == NULL)
		return;
	if (worker_number == 0)
		target_restore_dependencies(&feed->sink->target);
	foreach (cell, topics_expand(feed->sink->topics, NULL))
		find_or_add_topic(feed, lfirst(cell));
	foreach (cell, offsets_load(feed->sink->id, worker_number))
		adopt_position(feed, lfirst(cell));
	feed->loaded = true;
}

/* A partition that is running is probed only if it has moved, or if someone is waiting. */
static void
ask_about_topic(Topic *topic, TopicMetadata *asked, Thoroughness thoroughness)
{
	asked->wants_settings |= topic->lane == NULL;
	for_each_partition (partition, topic)
	{
		const PartitionOffset *stored = &partition->stored;

		partition->at_survey = *stored;
		if (!partition->assigned)
			metadata_add_spot_check(asked, stored->partition, stored->last.offset);
		else
			partition->at_survey.last = NO_FINGERPRINT;
		partition->probed =
			!partition->assigned || thoroughness == SURVEY_ALL ||
			(thoroughness == SURVEY_MOVED && stored->last.offset != stored->anchor.offset);
		partition->next_anchor = stored->last;
		if (partition->probed)
			metadata_add_spot_check(asked, stored->partition, stored->anchor.offset);
	}
}

void
feed_prepare_survey(Feed *feed, Metadata *metadata, Thoroughness thoroughness)
{
	ErrorData *error = feed->loaded ? NULL : try_in_transaction(load_topics, feed);
	ListCell *cell;

	if (error != NULL)
		feed_handle_error(feed, error);
	if (!feed->loaded || feed->retired)
		return;
	foreach (cell, feed->topics)
		ask_about_topic(lfirst(cell), metadata_add_topic(metadata, ((Topic *) lfirst(cell))->name),
						thoroughness);
	metadata->wants_all_names |=
		topics_have_pattern(feed->sink->topics) && (thoroughness != SURVEY_ENDS || !feed->surveyed);
	feed->in_survey = true;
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
	if (added == NIL || (sink = feed_lock_sink(topic->feed, ShareLock)) == NULL)
		return;

	/* All that the topic has at first are stored at once, so that later ones can be told. */
	if (offsets_are_versions(sink) && topic->npartitions > 0)
		offset_versions_refuse(psprintf("topic \"%s\" has new partitions", topic->name));
	if (topic->npartitions == 0 && list_length(added) < found->npartitions)
		return;
	offsets_store(sink, added, false);

	/* Another worker may have stored them for us, at a time when they began earlier. */
	foreach (cell, offsets_load(sink->id, worker_number))
	{
		const PartitionOffset *place = lfirst(cell);

		if (strcmp(place->topic, topic->name) == 0 && place->partition < found->npartitions &&
			is_new_partition(topic, place->partition))
			adopt_position(topic->feed, place);
	}
}

static void
start_partitions(Topic *topic, const TopicMetadata *found)
{
	List *offsets = NIL;

	for_each_partition (partition, topic)
	{
		const PartitionMetadata *range = &found->partitions[partition - topic->partitions];
		PartitionOffset *stored = &partition->stored;

		if (!range->answered || stored->next_offset < 0)
			continue;
		partition->end = Max(range->end, stored->next_offset);

		/* A topic that is deleted in the middle of a survey has offsets, and no id. */
		if (memcmp(&found->id, &(pg_uuid_t){0}, UUID_LEN) != 0)
			stored->topic_id = found->id;
		if (partition->read >= range->end)
			partition->read_through = topic->feed->cluster->survey_sent_at;
		if (stored->next_offset >= range->end)
			partition->complete_until = partition->unread_since =
				topic->feed->cluster->survey_sent_at;

		/* The old anchor was still there after this record had been read. */
		if (partition->probed && partition->next_anchor.offset >= 0)
			stored->anchor = partition->next_anchor;
		if (partition->assigned)
			continue;
		partition->missed_until = stored->last.offset >= 0 ? range->end : 0;
		offsets = lappend(offsets, stored);
	}
	cluster_assign(topic, offsets);
}

static void
review_topics(void *arg)
{
	const Review *review = arg;
	Feed *feed = review->feed;
	ListCell *cell;

	foreach (cell, feed->topics)
	{
		Topic *topic = lfirst(cell);
		const TopicMetadata *found = metadata_find_topic(review->metadata, topic->name);

		if (found->error != RD_KAFKA_RESP_ERR_NO_ERROR)
			continue;
		if (found->has_settings)
		{
			topic->has_settings = true;
			topic->is_compacted = found->is_compacted;
			topic->delete_retention_ms = found->delete_retention_ms;
		}
		loss_review_topic(topic, found);
		if (!feed->retired)
			store_new_partitions(topic, found);
		if (feed->retired)
			return;
		start_partitions(topic, found);
	}
	if (review->metadata->all_names != NULL)
		foreach (cell, topics_expand(feed->sink->topics, review->metadata))
			find_or_add_topic(feed, lfirst(cell));
}

/* That a topic has gone is no problem if only a pattern asks for it. */
static char *
find_problem(const Feed *feed, const Metadata *metadata)
{
	char *problem = metadata_problem(metadata, feed->cluster->options);
	ListCell *cell;

	foreach (cell, feed->topics)
	{
		const TopicMetadata *found = metadata_find_topic(metadata, ((Topic *) lfirst(cell))->name);

		if (problem == NULL &&
			(!topic_is_absent(found) || strings_contain(feed->sink->topics, found->name)))
			problem = topic_problem(found, feed->cluster->options);
	}
	return problem;
}

void
feed_take_survey(Feed *feed, const Metadata *metadata, uint64 request)
{
	char *problem = find_problem(feed, metadata);
	int ntopics = list_length(feed->topics);
	ErrorData *error = NULL;

	feed->in_survey = false;
	if (metadata->error[0] == '\0')
		error = try_in_transaction(review_topics, &(Review){feed, metadata});
	if (error != NULL)
		feed_handle_error(feed, error);
	if (error != NULL || feed->retired)
		return;

	/* If a pattern has found more topics, it takes another survey to start them. */
	if (metadata->error[0] == '\0')
		feed->surveyed = list_length(feed->topics) == ntopics;
	if (problem == NULL && feed->surveyed)
		feed->surveyed_ticket = request;
	feed->sick_surveys = problem != NULL ? Min(feed->sick_surveys + 1, PG_INT16_MAX) : 0;
	feed_set_survey_problem(feed, problem);

	/* A repair may have nothing to read, and must still come to its end. */
	feed->has_advanced |= feed->repairing && feed->surveyed && feed_repair_is_through(feed);
	feed_commit(feed);
	if (feed->loaded && !feed->retired)
		feed_publish(feed, true);
}
