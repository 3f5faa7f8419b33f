/*
 * feed_survey.c
 *		Starts a feed's partitions, and watches that what it has stored still fits its topics.
 *
 * A partition is fetched only once its offset is stored and a survey has shown that the log
 * still has it.  Later surveys bring new partitions and the ends that lag is measured from.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "catalog/offsets.h"
#include "cluster.h"
#include "topics.h"
#include "transaction.h"

typedef struct Review
{
	Feed *feed;
	const Survey *survey;
} Review;

void
feed_prepare_survey(Feed *feed, Survey *survey)
{
	ListCell *cell;

	foreach (cell, feed->sink->topics)
		survey_add_topic(survey, lfirst(cell));
	feed->in_survey = true;
}

static Topic *
find_topic(const Feed *feed, const char *name)
{
	ListCell *cell;

	foreach (cell, feed->topics)
		if (strcmp(((Topic *) lfirst(cell))->name, name) == 0)
			return lfirst(cell);
	return NULL;
}

/* Makes room for the partition.  One that has no stored offset yet has -1. */
static Partition *
find_or_add_partition(Feed *feed, const char *name, int number)
{
	MemoryContext outer = MemoryContextSwitchTo(feed->run_context);
	Topic *topic = find_topic(feed, name);

	if (topic == NULL)
	{
		topic = palloc(sizeof(Topic));
		*topic = (Topic){.name = pstrdup(name), .feed = feed, .partitions = palloc(0)};
		feed->topics = lappend(feed->topics, topic);
	}
	if (number >= topic->npartitions)
		topic->partitions = repalloc(topic->partitions, (number + 1) * sizeof(Partition));
	while (number >= topic->npartitions)
		topic->partitions[topic->npartitions++] =
			(Partition){.stored = -1,
						.read = -1,
						.end = -1,
						.goal = -1,
						.storing_time = DT_NOBEGIN,
						.complete_until = GetCurrentTimestamp()};
	MemoryContextSwitchTo(outer);
	return &topic->partitions[number];
}

static void
adopt_positions(Feed *feed, List *positions)
{
	ListCell *cell;

	foreach (cell, positions)
	{
		const Position *position = lfirst(cell);
		Partition *partition = find_or_add_partition(feed, position->topic, position->partition);

		partition->stored = partition->read = position->next_offset;
	}
}

/* Where the partitions start that the survey has and the feed has not. */
static List *
find_new_partitions(const Feed *feed, const Survey *survey)
{
	List *positions = NIL;

	for (const SurveyTopic *found = survey->topics; found != NULL; found = found->next)
	{
		Topic *topic = find_topic(feed, found->name);

		if (!topics_include(feed->sink, found->name))
			continue;
		for (int i = 0; i < found->npartitions; i++)
			if (found->partitions[i].answered &&
				(topic == NULL || i >= topic->npartitions || topic->partitions[i].stored < 0))
				positions =
					lappend(positions, position_make(found->name, i, found->partitions[i].start));
	}
	return positions;
}

static void
pg_attribute_noreturn() report_loss(const Feed *feed, const char *what)
{
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("%s", what),
		errhint(
			"To go on with what is left, run SELECT lww.seek(%s, 'earliest'); and resume the sink.",
			quote_literal_cstr(feed->sink->name)));
}

/*
 * A partition that is being fetched may be ahead of the survey, or still have in its queue
 * what the broker has dropped; if not, the consumer reports a fault and we come back here.
 */
static char *
find_loss(const Topic *topic, const SurveyTopic *found)
{
	if (found->npartitions < topic->npartitions)
		return psprintf(
			"topic \"%s\" has %d partitions and had %d, so it has been deleted and made again",
			topic->name, found->npartitions, topic->npartitions);
	for (int i = 0; i < topic->npartitions; i++)
	{
		const Partition *partition = &topic->partitions[i];
		const SurveyPartition *range = &found->partitions[i];

		if (!range->answered || partition->stored < 0 || partition->assigned)
			continue;
		if (partition->stored < range->start)
			return psprintf(
				"offsets " INT64_FORMAT " to " INT64_FORMAT
				" of topic \"%s\", partition %d, were removed before the sink read them",
				partition->stored, range->start - 1, topic->name, i);
		if (partition->stored > range->end)
			return psprintf("topic \"%s\", partition %d, ends at offset " INT64_FORMAT
							", but the sink has read up to " INT64_FORMAT
							": the log has shrunk, or the topic has been deleted and made again",
							topic->name, i, range->end, partition->stored);
	}
	return NULL;
}

/* Offsets order a key's records only for as long as the key stays in one partition. */
static void
check_offsets_can_be_versions(Feed *feed, const SinkPlan *plan, List *added)
{
	ListCell *cell;

	if (!mapping_versions_by_offset(plan->mapping))
		return;
	foreach (cell, added)
		if (find_topic(feed, ((Position *) lfirst(cell))->topic) != NULL)
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg(
					"topic \"%s\" has new partitions, so its offsets no longer order a key's records",
					((Position *) lfirst(cell))->topic),
				errhint(
					"Rebuild the table from a topic in which each key has one partition: drop the sink, truncate the table, and create the sink again."));
}

static void
store_new_partitions(void *arg)
{
	const Review *review = arg;
	Feed *feed = review->feed;
	Sink *sink = feed_lock_sink(feed, ShareLock);
	List *added;

	if (sink == NULL)
		return;
	if (!feed->surveyed)
		adopt_positions(feed, offsets_load(sink->id));
	added = find_new_partitions(feed, review->survey);
	if (added != NIL)
	{
		SinkPlan *plan = plan_open(sink, AccessShareLock);

		check_offsets_can_be_versions(feed, plan, added);
		plan_close(plan);
		offsets_store(sink->id, added, false);
		adopt_positions(feed, added);
	}
}

static void
start_partitions(Topic *topic, const SurveyTopic *found)
{
	List *positions = NIL;

	for_each_partition (partition, topic)
	{
		int number = partition - topic->partitions;

		if (!found->partitions[number].answered || partition->stored < 0)
			continue;
		partition->end = Max(found->partitions[number].end, partition->stored);
		if (partition->stored >= partition->end)
			partition->complete_until = GetCurrentTimestamp();
		if (!partition->assigned)
			positions = lappend(positions, position_make(topic->name, number, partition->stored));
	}
	cluster_assign(topic, positions);
}

static void
review_topics(void *arg)
{
	const Review *review = arg;
	Feed *feed = review->feed;
	ListCell *cell;

	if (!feed->surveyed || find_new_partitions(feed, review->survey) != NIL)
		store_new_partitions(arg);
	foreach (cell, feed->retired ? NIL : feed->topics)
	{
		Topic *topic = lfirst(cell);
		const SurveyTopic *found = survey_find_topic(review->survey, topic->name);
		char *loss;

		if (found == NULL || found->error != RD_KAFKA_RESP_ERR_NO_ERROR)
			continue;
		if ((loss = find_loss(topic, found)) != NULL)
			report_loss(feed, loss);
		start_partitions(topic, found);
	}
}

static char *
find_problem(const Feed *feed, const Survey *survey)
{
	char *problem = NULL;

	for (const SurveyTopic *topic = survey->topics; topic != NULL && problem == NULL;
		 topic = topic->next)
		if (topics_include(feed->sink, topic->name))
			problem = topic_problem(survey, topic, feed->cluster->options);
	return problem;
}

void
feed_take_survey(Feed *feed, const Survey *survey, uint64 ticket)
{
	Review review = {feed, survey};
	char *problem = find_problem(feed, survey);
	ErrorData *error;

	feed->in_survey = false;
	if (survey->error[0] == '\0')
	{
		if ((error = try_in_transaction(review_topics, &review)) != NULL)
		{
			feed_handle_error(feed, error);
			return;
		}
		feed->surveyed = true;
	}
	if (feed->retired)
		return;
	if (problem == NULL)
		feed->surveyed_ticket = ticket;
	feed->sick_surveys = problem != NULL ? Min(feed->sick_surveys + 1, PG_INT16_MAX) : 0;
	feed_set_survey_problem(feed, problem);
	feed_publish(feed, true);

	/* With nothing left to write, whatever kept the last batch from committing is past. */
	if (feed->last_lag == 0 && feed->batch_problem != NULL && problem == NULL)
	{
		feed_note_progress(feed);
		feed_publish(feed, false);
	}
}
