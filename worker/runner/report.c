/*
 * report.c
 *		What a worker tells sessions and the server's log about one running sink.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "reader/progress.h"
#include "runner/report.h"

/* A sink's problems are logged no more often than this, however often they come and go. */
#define LOG_INTERVAL_MS 60000

void
report_init(Report *report, const Sink *sink)
{
	*report = (Report){
		.context = CurrentMemoryContext,
		.sink = sink,
		.activity = {.revision = sink->revision, .pid = MyProcPid, .lag = -1},
	};
}

/* The text of an error may quote a record, so the log gets only its SQLSTATE. */
static void
log_problem(Report *report, const char *problem, int sqlstate)
{
	if (!TimestampDifferenceExceeds(report->problem_logged_at, GetCurrentTimestamp(),
									LOG_INTERVAL_MS))
		return;
	report->problem_logged_at = GetCurrentTimestamp();
	report->problem_is_logged = true;
	if (sqlstate == 0)
		ereport(LOG, errmsg("sink \"%s\" is retrying: %s", report->sink->name, problem));
	else
		ereport(LOG,
				errmsg("sink \"%s\" is retrying after SQLSTATE %s", report->sink->name,
					   unpack_sql_state(sqlstate)),
				errhint("The cause is in lww.status."));
}

/* The log gets a line when the first problem comes, and another when the last has gone. */
static void
set_problem(Report *report, char **field, const char *problem, int sqlstate)
{
	if (problem != NULL && !report->problem_is_logged)
		log_problem(report, problem, sqlstate);
	if (*field != NULL)
		pfree(*field);
	*field = problem ? MemoryContextStrdup(report->context, problem) : NULL;
	if (!report->problem_is_logged || report->refresh_problem != NULL ||
		report->restart_problem != NULL)
		return;
	report->problem_is_logged = false;
	ereport(LOG, errmsg("sink \"%s\" is running again", report->sink->name));
}

void
report_refresh_problem(Report *report, const char *problem)
{
	set_problem(report, &report->refresh_problem, problem, 0);
}

void
report_restart_problem(Report *report, const char *problem, int sqlstate)
{
	report->restart_sqlstate = sqlstate;
	set_problem(report, &report->restart_problem, problem, sqlstate);
	report_refresh_problem(report, NULL);
}

void
report_progress(Report *report)
{
	set_problem(report, &report->restart_problem, NULL, 0);
	report->activity.blockers.count = 0;
}

/* While the reader is stopped, the last lag stands. */
bool
report_measure(Report *report, Reader *reader)
{
	Activity *activity = &report->activity;
	uint64 caught_up;

	activity->heartbeat_at = GetCurrentTimestamp();
	if (!reader->knows_all_topics)
		return false;
	caught_up = progress_caught_up(reader);
	activity->started = true;
	activity->caught_up = Max(activity->caught_up, caught_up);
	activity->behind_since = activity->heartbeat_at;
	activity->lag = progress_lag(reader, &activity->behind_since);
	return activity->lag == 0 && !reader->has_problem;
}

/* Like strlcpy, but cuts no character in two. */
static void
copy_clipped(char *to, const char *text, size_t size)
{
	strlcpy(to, text, pg_mbcliplen(text, strlen(text), size - 1) + 1);
}

void
report_publish(Report *report, const Reader *reader, bool with_ends)
{
	Activity *activity = &report->activity;
	const char *problem = report->refresh_problem   ? report->refresh_problem
						  : report->restart_problem ? report->restart_problem
													: "";

	activity->error_may_quote = problem == report->restart_problem && report->restart_sqlstate != 0;
	copy_clipped(activity->error, problem, sizeof(activity->error));
	if (reader->cluster != NULL)
		copy_clipped(activity->group, reader->cluster->options->group, sizeof(activity->group));
	activity_publish(report->sink->id, activity,
					 with_ends && reader->knows_all_topics ? progress_ends(reader) : NIL);
}

void
report_withdraw(Report *report)
{
	activity_withdraw(report->sink->id);
}
