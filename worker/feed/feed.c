/*
 * feed.c
 *		A feed's life: its start, its faults and its end.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "feed/cluster.h"
#include "runtime/transaction.h"

/* Until a transaction has been timed. */
#define FIRST_STRETCH 200

/* However often trouble comes and goes. */
#define LOG_INTERVAL_MS 60000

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

/* The text of an error may quote a record, so the log gets only its SQLSTATE. */
static void
log_problem(Feed *feed, const char *problem, int sqlstate)
{
	if (!TimestampDifferenceExceeds(feed->problem_logged_at, GetCurrentTimestamp(),
									LOG_INTERVAL_MS))
		return;
	feed->problem_logged_at = GetCurrentTimestamp();
	feed->problem_is_logged = true;
	if (sqlstate == 0)
		ereport(LOG, errmsg("sink \"%s\" is retrying: %s", feed->sink->name, problem));
	else
		ereport(LOG,
				errmsg("sink \"%s\" is retrying after SQLSTATE %s", feed->sink->name,
					   unpack_sql_state(sqlstate)),
				errhint("The cause is in lww.status."));
}

/* Only the start and the end of a spell of trouble are logged. */
static void
set_problem(Feed *feed, char **place, const char *problem, int sqlstate)
{
	if (problem != NULL && !feed->problem_is_logged)
		log_problem(feed, problem, sqlstate);
	if (*place != NULL)
		pfree(*place);
	*place = problem ? MemoryContextStrdup(feed->context, problem) : NULL;
	if (!feed->problem_is_logged || feed->metadata_problem != NULL || feed->batch_problem != NULL)
		return;
	feed->problem_is_logged = false;
	ereport(LOG, errmsg("sink \"%s\" is running again", feed->sink->name));
}

void
feed_set_survey_problem(Feed *feed, const char *problem)
{
	set_problem(feed, &feed->metadata_problem, problem, 0);
}

void
feed_note_progress(Feed *feed)
{
	set_problem(feed, &feed->batch_problem, NULL, 0);
	feed->published.blockers.count = 0;
	backoff_reset(&feed->backoff);
}

void
feed_back_off(Feed *feed, const char *problem, int sqlstate)
{
	feed->batch_sqlstate = sqlstate;
	set_problem(feed, &feed->batch_problem, problem, sqlstate);
	set_problem(feed, &feed->metadata_problem, NULL, 0);
	backoff_fail(&feed->backoff);
	feed_stop(feed);
	feed_publish(feed, false);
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
	char *cause = describe_with_place(error);

	feed->published.blockers =
		error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ? transaction_blockers() : (Blockers){0};
	if (feed->published.blockers.count > 0)
		feed_back_off(feed,
					  psprintf("could not get a lock: process %d is in the way",
							   feed->published.blockers.pids[0]),
					  0);
	else if (fault_kind(error, false) == FAULT_PASSING ||
			 !try_to_fail_sink(feed->sink->id, feed->sink->revision, error->sqlerrcode, cause))
		feed_back_off(feed, cause, error->sqlerrcode);
	else
	{
		feed->retired = true;
		feed_stop(feed);
	}
}
