/*
 * committer.c
 *		Writes sinks' batches in one transaction, and learns how many records that can take.
 */
#include "postgres.h"

#include "committer/committer.h"
#include "pipeline/pipeline.h"
#include "runtime/slots.h"
#include "runtime/transaction.h"

/* The capacity until a transaction has been timed. */
#define FIRST_CAPACITY 200

/* What a transaction should take at most, so that lww.pause need not wait long for it. */
#define TRANSACTION_GOAL_MS 300
#define MAX_GROWTH 8

/* Records can turn slow at any time.  A transaction is cancelled after this long. */
#define TRANSACTION_LIMIT_MS 3000
#define SHRINKAGE 32

/* What is kept about a sink from one transaction to the next. */
typedef struct SinkHistory
{
	int32 sink_id;
	Streak streak;
} SinkHistory;

struct Committer
{
	MemoryContext context;
	int capacity;
	List *histories;
	Culprit culprit; /* of the last error */
};

typedef struct Commit
{
	Committer *committer;
	List *batches;
	bool has_time_limit;
	bool sink_has_changed;
} Commit;

Committer *
committer_create(void)
{
	Committer *committer = palloc(sizeof(Committer));

	*committer = (Committer){CurrentMemoryContext, FIRST_CAPACITY};
	return committer;
}

int
committer_capacity(const Committer *committer)
{
	return committer->capacity;
}

static SinkHistory *
history_of(Committer *committer, const Sink *sink)
{
	MemoryContext outer;
	SinkHistory *history;
	ListCell *cell;

	foreach (cell, committer->histories)
		if (((SinkHistory *) lfirst(cell))->sink_id == sink->id)
			return lfirst(cell);
	outer = MemoryContextSwitchTo(committer->context);
	history = palloc0(sizeof(SinkHistory));
	history->sink_id = sink->id;
	committer->histories = lappend(committer->histories, history);
	MemoryContextSwitchTo(outer);
	return history;
}

static void
write_records(Committer *committer, const Sink *sink, const SinkBatch *batch)
{
	Job job = {
		.plan = plan_open(sink, RowExclusiveLock),
		.shares_keys = true,
		.worker = worker_number,
		.streak = &history_of(committer, sink)->streak,
		.culprit = &committer->culprit,
		.counts.fetch_seconds = batch->fetch_seconds,
	};

	check_constraints_at_once();
	pipeline_apply(&job, batch->records, batch->count);
	plan_close(job.plan);
	counts_store(sink, worker_number, &job.counts);
	if (batch->after_records != NULL)
		batch->after_records(batch, batch->after_records_arg);
}

static void
write_offsets(const Sink *sink, const SinkBatch *batch)
{
	ListCell *cell;

	foreach (cell, batch->moves)
	{
		const OffsetMove *move = lfirst(cell);

		offsets_advance(sink->id, worker_number, &move->to, move->partition->stored.next_offset);
	}

	/* The offsets go back for the repair's second pass, and a new revision starts from there. */
	if (batch->ends_repair)
	{
		offsets_repeat_repair(sink->id, worker_number);
		sink_touch(sink);
		batch->served->is_retired = true;
	}
}

/* Every sink is locked before anything is written, so that a change to one keeps all out. */
static void
write_batches(void *arg)
{
	Commit *commit = arg;
	List *sinks = NIL;
	ListCell *cell;
	ListCell *locked;

	foreach (cell, commit->batches)
	{
		Sink *sink = served_sink_lock(((SinkBatch *) lfirst(cell))->served, ShareLock);

		commit->sink_has_changed = sink == NULL;
		if (commit->sink_has_changed)
			return;
		sinks = lappend(sinks, sink);
	}
	if (commit->has_time_limit)
		transaction_limit_time(TRANSACTION_LIMIT_MS);
	forboth (cell, commit->batches, locked, sinks)
	{
		const SinkBatch *batch = lfirst(cell);
		const Sink *sink = lfirst(locked);

		if (batch->count > 0)
			write_records(commit->committer, sink, batch);
		write_offsets(sink, batch);
	}
}

/* A quick transaction that was not full says nothing about the capacity. */
static void
adjust_capacity(Committer *committer, int count, long elapsed_ms)
{
	double factor = Min((double) TRANSACTION_GOAL_MS / Max(elapsed_ms, 1), MAX_GROWTH);

	if (elapsed_ms > TRANSACTION_GOAL_MS || count >= committer->capacity)
		committer->capacity = (int) Max(Min(count * factor, FETCH_MAX_RECORDS), 1);
}

CommitOutcome
committer_commit(Committer *committer, List *batches, bool can_be_shorter, ErrorData **error)
{
	Commit commit = {committer, batches, can_be_shorter};
	int count = sink_batches_count(batches);
	TimestampTz began = GetCurrentTimestamp();
	long elapsed_ms;

	committer->culprit = NO_CULPRIT;
	*error = try_in_transaction(write_batches, &commit);
	elapsed_ms = TimestampDifferenceMilliseconds(began, GetCurrentTimestamp());
	if (*error == NULL && commit.sink_has_changed)
		return COMMIT_SINK_CHANGED;
	if (*error == NULL)
	{
		adjust_capacity(committer, count, elapsed_ms);
		return COMMIT_DONE;
	}
	if (!can_be_shorter || (*error)->sqlerrcode != ERRCODE_QUERY_CANCELED ||
		elapsed_ms < TRANSACTION_LIMIT_MS)
		return COMMIT_FAILED;
	committer->capacity = Max(Min(count, committer->capacity) / SHRINKAGE, 1);
	*error = NULL;
	return COMMIT_TOO_SLOW;
}

Culprit
committer_culprit(const Committer *committer)
{
	return committer->culprit;
}
