/*
 * retry_waiting.c
 *		The timed task that retries records which wait for another row, until they land or turn
 *		stale.
 *
 * What a record waits for may come from any sink, or from a user, so we can only try.  A round
 * goes through a sink's waiting records a chunk at a time.  It goes straight on after a chunk in
 * which records land, so a backlog clears in one round.  It rests after any other, so records that
 * wait for ever cost a small share of the time, however many they are.
 */
#include "postgres.h"

#include "pipeline/pipeline.h"
#include "pipeline/retry.h"
#include "runtime/backoff.h"
#include "runtime/transaction.h"
#include "tasks/task_kind.h"

#define CHUNK_SIZE 500

typedef struct RetryRound
{
	int64 after;     /* the last id tried in this round */
	Backoff backoff; /* between rounds in which nothing lands */
} RetryRound;

static TimestampTz
retry_chunk(const Sink *sink, void *arg)
{
	RetryRound *state = arg;
	TimestampTz began = GetCurrentTimestamp();
	Job job = {plan_open(sink, RowExclusiveLock)};
	Retry retry = retry_begin(job.plan, (ParkedScan){.only_waiting = true, .after = state->after});
	TimestampTz now;

	check_constraints_at_once();
	retry.only_first = CHUNK_SIZE;
	pipeline_drain(&job, &retry.backlog);
	plan_close(job.plan);
	state->after = retry.scan.after != state->after ? retry.scan.after : 0;
	now = GetCurrentTimestamp();

	/* Those that stay were counted when they were first parked. */
	job.counts.of[OUTCOME_PARKED] = 0;
	if (counts_total(&job.counts) > 0)
	{
		counts_store(sink, 0, &job.counts);
		backoff_reset(&state->backoff);
		return now;
	}
	if (state->after == 0)
		backoff_fail(&state->backoff);
	return Max(now + (now - began) * TASK_REST_FACTOR, state->backoff.until);
}

const TaskKind retry_waiting_task = {
	"EXISTS (SELECT FROM lww.parked_record p WHERE p.sink_id = s.id AND kind = 'waiting')",
	sizeof(RetryRound),
	retry_chunk,
};
