/*
 * runner.c
 *		Runs one revision of a sink through its reader, its gate and its committer.
 *
 * runner_run is the path of a record: start reading there.
 */
#include "postgres.h"

#include "pgstat.h"
#include "utils/memutils.h"

#include "committer/committer.h"
#include "fault.h"
#include "gate/gate.h"
#include "pipeline/waiting_bound.h"
#include "reader/refresh.h"
#include "runner/report.h"
#include "runner/runner.h"
#include "runtime/transaction.h"

/* If the worker has other sinks, a round drops what it has not committed after this long. */
#define TURN_MS 2000

struct Runner
{
	MemoryContext context;
	ServedSink served;
	Reader *reader;
	Gate *gate;
	Committer *committer;
	Report report;
	Backoff backoff; /* before it starts again */
	bool is_full;    /* it has last stopped since max_buffered records were waiting */
};

static int runner_count; /* in this worker */

Runner *
runner_create(const Sink *sink, MemoryContext context)
{
	MemoryContext outer = MemoryContextSwitchTo(context);
	Runner *runner = palloc0(sizeof(Runner));

	runner->context = context;
	runner->served.sink = sink;
	runner->reader = reader_create(&runner->served);
	runner->gate = gate_create(list_make1(runner->reader));
	runner->committer = committer_create();
	report_init(&runner->report, sink);
	MemoryContextSwitchTo(outer);
	runner_count++;
	return runner;
}

void
runner_destroy(Runner *runner)
{
	reader_leave(runner->reader);
	report_withdraw(&runner->report);
	MemoryContextDelete(runner->context);
	runner_count--;
}

bool
runner_serves(const Runner *runner, const Sink *sink)
{
	const ServedSink *served = &runner->served;

	return sink->id == served->sink->id && sink->revision == served->sink->revision &&
		   !served->is_retired;
}

static void
note_progress(Runner *runner)
{
	report_progress(&runner->report);
	backoff_reset(&runner->backoff);
}

static void
publish(Runner *runner, bool with_ends)
{
	/* With nothing left to write, whatever kept the last batch from committing is past. */
	if (report_measure(&runner->report, runner->reader))
		note_progress(runner);
	report_publish(&runner->report, runner->reader, with_ends);
}

void
runner_start(Runner *runner, Cluster *cluster)
{
	reader_join(runner->reader, cluster);
	publish(runner, false);
}

/* Drops all that is not committed.  A later refresh starts the reader from the stored offsets. */
static void
stop(Runner *runner)
{
	reader_stop(runner->reader);
	gate_reset(runner->gate);
}

static void
back_off(Runner *runner, const char *problem, int sqlstate)
{
	report_restart_problem(&runner->report, problem, sqlstate);
	backoff_fail(&runner->backoff);
	stop(runner);
	publish(runner, false);
}

/* Backs off from a fault that may pass, and fails the sink for any other. */
static void
handle_error(Runner *runner, const ErrorData *error, Culprit culprit)
{
	const Sink *sink = runner->served.sink;
	Blockers *blockers = &runner->report.activity.blockers;
	char *cause = fault_describe(error, culprit_describe(culprit));

	*blockers =
		error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ? transaction_blockers() : (Blockers){0};
	if (blockers->count > 0)
		back_off(runner,
				 psprintf("could not get a lock: process %d is in the way", blockers->pids[0]), 0);
	else if (fault_kind(error, false) == FAULT_PASSING ||
			 !try_to_fail_sink(sink->id, sink->revision, error->sqlerrcode, cause))
		back_off(runner, cause, error->sqlerrcode);
	else
	{
		runner->served.is_retired = true;
		stop(runner);
	}
}

void
runner_abandon(Runner *runner, const ErrorData *error)
{
	/* Each reload makes a new runner for the sink, and each would log the same problem. */
	static TimestampTz problem_logged_at;

	runner->report.problem_logged_at = problem_logged_at;
	handle_error(runner, error, NO_CULPRIT);
	problem_logged_at = runner->report.problem_logged_at;
	runner_destroy(runner);
}

static bool
is_too_many_waiting(const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_TOO_MANY_WAITING;
}

/*
 * Commits what the gate has released, a slice for each transaction.  It resets the current memory
 * context between them.
 *
 * A record can stop the sink, as through on_error.  Then the slice is halved until that record is
 * alone, so that all before it land and the offsets point right at it.  The same goes for one that
 * has to wait when there is no room for that.  The runner then backs off, and begins again with
 * that record alone, so that it costs little to find that there is still no room.
 */
static ErrorData *
commit_in_slices(Runner *runner)
{
	Gate *gate = runner->gate;
	TimestampTz began = GetCurrentTimestamp();
	int limit = runner->is_full ? 1 : PG_INT32_MAX;
	int first = 0;

	do
	{
		int count = Min(Min(limit, committer_capacity(runner->committer)), gate->nreleased - first);
		CommitOutcome outcome;
		ErrorData *error;
		List *batches;

		MemoryContextReset(CurrentMemoryContext);
		batches = gate_slice(gate, first, count);
		outcome = committer_commit(runner->committer, batches, count > 1, &error);
		if (outcome == COMMIT_SINK_CHANGED || runner->served.is_retired)
			return error;
		if (outcome == COMMIT_FAILED)
		{
			runner->is_full = count <= 1 && is_too_many_waiting(error);
			if (count <= 1 ||
				(fault_kind(error, false) == FAULT_PASSING && !is_too_many_waiting(error)))
				return error;
			limit = count / 2;
			continue;
		}
		if (outcome == COMMIT_DONE)
		{
			sink_batches_note_committed(batches);
			first += sink_batches_count(batches);
			note_progress(runner);
			limit = runner->is_full ? PG_INT32_MAX : limit;
			runner->is_full = false;
		}
		publish(runner, false);
		if (first < gate->nreleased && runner_count > 1 &&
			TimestampDifferenceExceeds(began, GetCurrentTimestamp(), TURN_MS))
			stop(runner);
	} while (first < gate->nreleased);
	return NULL;
}

static ErrorData *
commit_released(Runner *runner)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww batch", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer;
	ErrorData *error;

	pgstat_report_activity(STATE_RUNNING,
						   psprintf("applying records for sink \"%s\"", runner->served.sink->name));
	outer = MemoryContextSwitchTo(context);
	error = commit_in_slices(runner);
	MemoryContextSwitchTo(outer);
	pgstat_report_activity(STATE_IDLE, NULL);

	/* An error is in that context, which then goes with the caller's. */
	if (error == NULL)
		MemoryContextDelete(context);
	return error;
}

void
runner_run(Runner *runner)
{
	Reader *reader = runner->reader;
	ErrorData *error = NULL;
	Culprit culprit = NO_CULPRIT;

	/* The gate takes what the reader has fetched, and says whose turn it is. */
	if (!runner->served.is_retired)
		error = gate_release(runner->gate);

	/* The committer writes those records, with their offsets. */
	if (error == NULL && !runner->served.is_retired && gate_has_work(runner->gate))
	{
		error = commit_released(runner);
		culprit = committer_culprit(runner->committer);
	}

	/* A fault of the reader's came after those records, so it counts only now. */
	if (error == NULL)
		error = reader_loss_error(reader);
	if (error != NULL)
		handle_error(runner, error, culprit);
	else if (reader->fault != NULL)
		back_off(runner, reader->fault, 0);
	gate_end_round(runner->gate);
}

bool
runner_has_more(const Runner *runner)
{
	return runner->gate->has_more;
}

TimestampTz
runner_wants_refresh_at(const Runner *runner)
{
	TimestampTz wanted_at = Min(refresh_wanted_at(runner->reader), runner->gate->wants_refresh_at);

	/* It takes a refresh to start the reader. */
	if (!runner->reader->knows_all_topics && !runner->served.is_retired)
		wanted_at = Min(wanted_at, runner->backoff.until);
	return wanted_at;
}

void
runner_ask_refresh(Runner *runner)
{
	ErrorData *error;

	if (runner->served.is_retired ||
		(!runner->reader->knows_all_topics && !backoff_is_over(&runner->backoff)))
		return;
	if ((error = refresh_ask(runner->reader)) != NULL)
		handle_error(runner, error, NO_CULPRIT);
}

void
runner_take_refresh(Runner *runner)
{
	const char *problem;
	ErrorData *error;

	if (!runner->reader->is_in_refresh)
		return;
	if ((error = refresh_take(runner->reader, &problem)) != NULL)
		handle_error(runner, error, NO_CULPRIT);
	if (error != NULL || runner->served.is_retired)
		return;
	report_refresh_problem(&runner->report, problem);

	/* The new metadata may let the gate release records, or end a repair. */
	runner_run(runner);
	if (runner->reader->is_loaded && !runner->served.is_retired)
		publish(runner, true);
}
