/*
 * feed.c
 *		A feed's life: its start, its faults, and what it tells sessions.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "catalog/offsets.h"
#include "cluster.h"
#include "transaction.h"

Feed *
feed_create(const Sink *sink, MemoryContext context)
{
	Feed *feed = MemoryContextAllocZero(context, sizeof(Feed));

	feed->context = context;
	feed->sink = sink;
	feed->last_lag = -1;
	feed->run_context = AllocSetContextCreate(context, "lww topics", ALLOCSET_START_SMALL_SIZES);
	feed->pending_context =
		AllocSetContextCreate(context, "lww pending records", ALLOCSET_START_SMALL_SIZES);
	return feed;
}

static void
feed_stop(Feed *feed)
{
	ListCell *cell;

	foreach (cell, feed->topics)
		cluster_unassign(lfirst(cell));
	MemoryContextReset(feed->run_context);
	feed->topics = NIL;
	feed->in_survey = feed->surveyed = false;
	feed->surveyed_ticket = feed->goal_ticket = 0;
	feed_drop_pending(feed);
}

void
feed_destroy(Feed *feed)
{
	feed_stop(feed);
	activity_withdraw(feed->sink->id);
	MemoryContextDelete(feed->context);
}

Sink *
feed_lock_sink(Feed *feed, LOCKMODE mode)
{
	Sink *sink = catalog_exists() ? sink_by_id(feed->sink->id, mode) : NULL;

	if (sink != NULL && sink->revision == feed->sink->revision)
		return sink;
	feed->retired = true;
	return NULL;
}

static bool
has_reached_goal(const Feed *feed)
{
	ListCell *cell;

	foreach (cell, feed->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			if (partition->stored < partition->goal)
				return false;
	return true;
}

/* A goal stands until it is reached, or a busy topic's end would always be ahead of us. */
static void
pursue_goals(Feed *feed)
{
	while (has_reached_goal(feed))
	{
		ListCell *cell;

		feed->caught_up_ticket = Max(feed->caught_up_ticket, feed->goal_ticket);
		if (feed->goal_ticket == feed->surveyed_ticket)
			break;
		feed->goal_ticket = feed->surveyed_ticket;
		foreach (cell, feed->topics)
			for_each_partition (partition, (Topic *) lfirst(cell))
				partition->goal = partition->end;
	}
}

static void
measure_lag(const Feed *feed, Activity *activity, List **ends)
{
	ListCell *cell;

	activity->lag = feed->surveyed && feed->topics != NIL ? 0 : -1;
	activity->behind_since = activity->heartbeat_at;
	foreach (cell, feed->topics)
	{
		Topic *topic = lfirst(cell);

		for_each_partition (partition, topic)
		{
			if (ends != NULL && partition->end >= 0)
				*ends = lappend(*ends, position_make(topic->name, partition - topic->partitions,
													 partition->end));
			if (partition->stored >= partition->end)
				continue;
			activity->lag += partition->end - partition->stored;
			activity->behind_since = Min(activity->behind_since, partition->complete_until);
		}
	}
}

void
feed_publish(Feed *feed, bool with_ends)
{
	const char *problem = feed->survey_problem ? feed->survey_problem : feed->batch_problem;
	Activity activity = {
		.revision = feed->sink->revision,
		.pid = MyProcPid,
		.started = feed->surveyed,
		.heartbeat_at = GetCurrentTimestamp(),
		.blockers = feed->blockers,
	};
	List *ends = NIL;

	pursue_goals(feed);
	activity.caught_up = feed->caught_up_ticket;
	measure_lag(feed, &activity, with_ends ? &ends : NULL);

	/* While it backs off the last figure is the best that there is. */
	if (activity.lag < 0 && feed->batch_problem != NULL)
	{
		activity.lag = feed->last_lag;
		activity.behind_since = feed->last_behind_since;
	}
	feed->last_lag = activity.lag;
	feed->last_behind_since = activity.behind_since;

	if (problem != NULL)
		memcpy(activity.error, problem,
			   pg_mbcliplen(problem, strlen(problem), sizeof(activity.error) - 1));
	activity_publish(feed->sink->id, &activity, ends);
}

/* Only the start and the end of a spell of trouble are logged. */
static void
set_problem(Feed *feed, char **place, const char *problem)
{
	bool had_problem = feed->survey_problem != NULL || feed->batch_problem != NULL;

	if (problem != NULL && !had_problem)
		ereport(LOG, errmsg("sink \"%s\" is retrying: %s", feed->sink->name, problem));
	if (*place != NULL)
		pfree(*place);
	*place = problem ? MemoryContextStrdup(feed->context, problem) : NULL;
	if (had_problem && feed->survey_problem == NULL && feed->batch_problem == NULL)
		ereport(LOG, errmsg("sink \"%s\" is running again", feed->sink->name));
}

void
feed_set_survey_problem(Feed *feed, const char *problem)
{
	set_problem(feed, &feed->survey_problem, problem);
}

void
feed_note_progress(Feed *feed)
{
	set_problem(feed, &feed->batch_problem, NULL);
	feed->blockers.count = 0;
	backoff_reset(&feed->backoff);
}

void
feed_back_off(Feed *feed, const char *problem)
{
	set_problem(feed, &feed->batch_problem, problem);
	set_problem(feed, &feed->survey_problem, NULL);
	backoff_fail(&feed->backoff);
	feed_stop(feed);
	feed_publish(feed, false);
}

typedef struct Failure
{
	Feed *feed;
	char *cause;
} Failure;

/* A share lock will do: we are the sink's only writer, and should not wait for lww.apply. */
static void
store_failure(void *arg)
{
	Failure *failure = arg;
	Sink *sink = feed_lock_sink(failure->feed, ShareLock);

	if (sink != NULL)
		sink_set_failed(sink, failure->cause);
}

/* The last line of an error's context is ours, and names the record. */
static char *
describe_with_place(const ErrorData *error)
{
	const char *place = error->context ? strstr(error->context, "sink \"") : NULL;
	const char *column = error->context ? strstr(error->context, "column \"") : NULL;
	char *prefix = NULL;

	if (place != NULL && (place = strstr(place, ", topic \"")) != NULL)
		prefix = pnstrdup(place + 2, strcspn(place + 2, "\n"));
	if (prefix != NULL && column != NULL && (column == error->context || column[-1] == '\n'))
		prefix = psprintf("%s, %s", prefix, pnstrdup(column, strcspn(column, "\n")));
	return fault_describe(error, prefix);
}

void
feed_handle_error(Feed *feed, const ErrorData *error)
{
	Failure failure = {feed, describe_with_place(error)};

	feed->blockers =
		error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ? transaction_blockers() : (Blockers){0};
	if (feed->blockers.count > 0)
		failure.cause =
			psprintf("could not get a lock: process %d is in the way", feed->blockers.pids[0]);
	if (fault_kind(error, false) == FAULT_PASSING ||
		try_in_transaction(store_failure, &failure) != NULL)
	{
		feed_back_off(feed, failure.cause);
		return;
	}

	/* The cause may quote a record, which does not belong in the log. */
	if (!feed->retired)
		ereport(WARNING,
				errmsg("sink \"%s\" has failed with SQLSTATE %s", feed->sink->name,
					   unpack_sql_state(error->sqlerrcode)),
				errhint("The cause is in lww.status."));
	feed->retired = true;
	feed_stop(feed);
}
