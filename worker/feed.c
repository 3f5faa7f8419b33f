/*
 * feed.c
 *		A feed's life: its start, its faults and its end.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "cluster.h"
#include "transaction.h"

/* Until a transaction has been timed. */
#define FIRST_STRETCH 200

int feed_count;

Feed *
feed_create(const Sink *sink, MemoryContext context)
{
	Feed *feed = MemoryContextAllocZero(context, sizeof(Feed));

	feed->context = context;
	feed->sink = sink;
	feed->stretch_limit = FIRST_STRETCH;
	feed->published = (Activity){.revision = sink->revision, .pid = MyProcPid, .lag = -1};
	feed->run_context = AllocSetContextCreate(context, "lww topics", ALLOCSET_START_SMALL_SIZES);
	feed->pending_context =
		AllocSetContextCreate(context, "lww pending records", ALLOCSET_START_SMALL_SIZES);
	feed_count++;
	return feed;
}

void
feed_stop(Feed *feed)
{
	ListCell *cell;

	foreach (cell, feed->topics)
		cluster_unassign(lfirst(cell));
	MemoryContextReset(feed->run_context);
	feed->topics = NIL;
	feed->loaded = feed->repairing = feed->in_survey = feed->surveyed = false;
	feed->surveyed_ticket = feed->goal_ticket = 0;
	feed->has_mergeable = false;
	feed->wants_survey_at = 0;
	feed_drop_pending(feed);
}

void
feed_destroy(Feed *feed)
{
	feed_stop(feed);
	feed_count--;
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

bool
feed_versions_by_offset(const Sink *sink)
{
	SinkPlan *plan = plan_open(sink, AccessShareLock);
	bool result = mapping_versions_by_offset(plan->mapping);

	plan_close(plan);
	return result;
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
	feed->published.blockers.count = 0;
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

/* A share lock will do: we should wait neither for lww.apply nor for another worker. */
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

	feed->published.blockers =
		error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ? transaction_blockers() : (Blockers){0};
	if (feed->published.blockers.count > 0)
		failure.cause = psprintf("could not get a lock: process %d is in the way",
								 feed->published.blockers.pids[0]);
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
