/*
 * pipeline.c
 *		The stages that every record goes through, in their order.
 *
 * Records that a worker has fetched or that lww.apply is given, the rows of a backfill, and records
 * that come back from being parked or kept aside all go through run_stages().
 */
#include "postgres.h"

#include "portability/instr_time.h"
#include "utils/memutils.h"

#include "pipeline/evolve.h"
#include "pipeline/filter_watch.h"
#include "pipeline/key_changes.h"
#include "pipeline/lost_delete.h"
#include "pipeline/map_stage.h"
#include "pipeline/park_stage.h"
#include "pipeline/pipeline.h"
#include "pipeline/restart.h"
#include "pipeline/retry.h"
#include "pipeline/waiting_bound.h"
#include "pipeline/settled_ties.h"
#include "pipeline/write_stage.h"
#include "rule/rule.h"

static void apply_early_in_turn(Batch *batch);

/* Returns the seconds since the clock was last read, and starts it again. */
static double
lap(instr_time *clock)
{
	instr_time elapsed;

	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, *clock);
	INSTR_TIME_ADD(*clock, elapsed);
	return INSTR_TIME_GET_DOUBLE(elapsed);
}

/* Items that come from no record are last, and need no mapping.  New columns make it start again.
 */
static void
map_records(Batch batch)
{
	while (batch.count > 0 && batch.items[batch.count - 1].record == NULL)
		batch.count--;
	if (batch.count > 0)
		do
			batch_map(&batch);
		while (evolve_table(batch.job->plan));
}

/* "backlog" is where the records come from, or NULL if they are new. */
static void
run_stages(Job *job, BatchItem *items, int count, Backlog *backlog)
{
	Batch batch = {job, items, count};
	instr_time clock;

	INSTR_TIME_SET_CURRENT(clock);

	/* Format, envelope and mapping: from bytes to edits. */
	map_records(batch);
	if (backlog == NULL)
		filter_watch(&batch);
	if (backlog != NULL && backlog->admit != NULL)
		backlog->admit(backlog, items, count);
	job->counts.decode_seconds += lap(&clock);

	/* Rule and store: who wins, and the rows that follow from that. */
	batch_write(&batch);
	job->counts.write_seconds += lap(&clock);

	/* Whatever has not landed is kept: aside until its turn, or parked. */
	apply_early_in_turn(&batch);
	batch_find_lost_deletes(&batch);
	if (backlog != NULL && backlog->settle != NULL)
		backlog->settle(backlog, items, count);
	batch_raise_if_bad(&batch);
	batch_park(&batch);
	batch_remove_settled_ties(&batch);

	for (int i = 0; i < count; i++)
		job->counts.of[item_outcome(&items[i])] += !items[i].is_uncounted;
}

void
pipeline_drain(Job *job, Backlog *backlog)
{
	MemoryContext context;
	MemoryContext outer;
	BatchItem *items;

	if (backlog == NULL)
		return;
	context = AllocSetContextCreate(CurrentMemoryContext, "lww backlog", ALLOCSET_DEFAULT_SIZES);
	outer = MemoryContextSwitchTo(context);
	for (int count; (count = backlog->next(backlog, &items)) > 0; MemoryContextReset(context))
		run_stages(job, items, count, backlog);
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
}

/*
 * Records that were kept earlier go by a job of their own.  They are ours whatever their keys, and
 * one that proves bad must not keep out the record that has woken it.
 */
static Job
job_for_woken(const Job *job)
{
	return (Job){job->plan, .culprit = job->culprit};
}

static void
apply_early_in_turn(Batch *batch)
{
	Job *job = batch->job;
	const Rule *rule = job->plan->rule;
	Job woken = job_for_woken(job);

	if (rule->keep_early == NULL)
		return;
	pipeline_drain(&woken, rule->keep_early(job->plan, batch->items, batch->count));
	counts_add(&job->counts, &woken.counts);
	job->has_parked_bad |= woken.has_parked_bad;
}

typedef struct Waking
{
	Retry retry;
	MemoryContext context;
	List *changed_keys; /* by those that have landed */
} Waking;

static void
note_changed_keys(Backlog *backlog, BatchItem *items, int count)
{
	Waking *waking = (Waking *) backlog;
	MemoryContext outer = MemoryContextSwitchTo(waking->context);

	waking->changed_keys =
		keys_changed_by(waking->retry.plan->layout, items, count, waking->changed_keys);
	MemoryContextSwitchTo(outer);
}

/*
 * Half of a change of key may be just what a parked record waits for, and that one what the next
 * waits for.  Those that stay were counted when they were parked.  Those that land count again,
 * unless they have been parked by this very batch.
 */
static void
wake_awaiting_keys(Job *job, const BatchItem *items, int count)
{
	Waking waking = {.context = CurrentMemoryContext,
					 .changed_keys = keys_changed_by(job->plan->layout, items, count, NIL)};
	Job woken = job_for_woken(job);
	int64 just_parked = 0;

	if (waking.changed_keys == NIL)
		return;
	while (waking.changed_keys != NIL)
	{
		waking.retry = retry_begin(
			job->plan, (ParkedScan){.only_waiting = true, .changed_keys = waking.changed_keys});
		waking.retry.backlog.settle = note_changed_keys;
		waking.changed_keys = NIL;
		pipeline_drain(&woken, &waking.retry.backlog);
	}
	for (int i = 0; i < count; i++)
		just_parked +=
			!items[i].is_uncounted && keys_awaited_by(job->plan->layout, &items[i]) != NIL;
	woken.counts.of[OUTCOME_PARKED] = 0;
	job->counts.of[OUTCOME_PARKED] -= Min(just_parked, counts_total(&woken.counts));
	counts_add(&job->counts, &woken.counts);
}

static BatchItem *
items_of_records(const Record *records, int count)
{
	BatchItem *items = palloc(count * sizeof(BatchItem));

	for (int i = 0; i < count; i++)
		items[i] = (BatchItem){&records[i]};
	return items;
}

BatchItem *
pipeline_apply(Job *job, const Record *records, int count)
{
	BatchItem *items = items_of_records(records, count);
	Job own = *job;

	own.counts = (Counts){0};
	own.raises_if_bad |= job->plan->sink->on_error == ON_ERROR_STOP;
	run_stages(&own, items, count, NULL);
	if (own.has_parked_bad)
		parked_check_limit(job->plan->sink);
	restart_watch(job->plan, items, count);
	wake_awaiting_keys(&own, items, count);
	if (own.counts.of[OUTCOME_PARKED] > 0)
		waiting_check_bound(job->plan->sink, items, count);

	if (job->streak != NULL)
		streak_note(job->streak, &own.counts);
	counts_add(&job->counts, &own.counts);
	return items;
}

BatchItem *
pipeline_apply_edits(Job *job, Edit **edits, int count)
{
	BatchItem *items = palloc(count * sizeof(BatchItem));

	for (int i = 0; i < count; i++)
		items[i] =
			(BatchItem){.edits = shard_has(job->plan->shard, &edits[i]->row) ? edits[i] : NULL};
	run_stages(job, items, count, NULL);
	return items;
}

BatchItem *
pipeline_map(Job *job, const Record *records, int count)
{
	Batch batch = {job, items_of_records(records, count), count};

	batch_map(&batch);
	return batch.items;
}
