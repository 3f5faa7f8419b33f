/*
 * write_stage.c
 *		Takes a batch's edits through the rule and the store, and finds the records at fault.
 *
 * Nearly always the whole batch is written at the first attempt.  If not, the error may not say
 * which record it is about, since an index entry or a foreign key is checked later.  The batch is
 * then written in slices, until each record at fault has failed alone.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "pipeline/plan_cache.h"
#include "pipeline/screen.h"
#include "pipeline/write_stage.h"
#include "rule/rule.h"
#include "store/buckets.h"

/* After a failure, the next slice is this many times shorter. */
#define SLICE_SHRINKING 8

typedef struct WriteStage
{
	Batch *batch;
	Bounds bounds;

	/* The slice that is being attempted. */
	BatchItem **items;
	int count;
	bool expects_new_keys;
} WriteStage;

static void
write_slice(void *arg)
{
	WriteStage *stage = arg;
	const SinkPlan *plan = stage->batch->job->plan;
	MemoryContext context =
		AllocSetContextCreate(CurTransactionContext, "lww slice", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	Bounds bounds = stage->bounds;
	int count = 0;
	Edit **edits;

	for (int i = 0; i < stage->count; i++)
		for_each_edit (edit, stage->items[i]->edits)
			count++;
	edits = palloc(count * sizeof(Edit *));
	count = 0;
	for (int i = 0; i < stage->count; i++)
		for_each_edit (edit, stage->items[i]->edits)
			edits[count++] = edit;

	plan->rule->write(plan, &bounds, edits, count, stage->expects_new_keys);
	stage->bounds = bounds;
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
}

/* Returns whether the items are done with: they are written, or it is one, which is at fault. */
static bool
try_slice(WriteStage *stage, BatchItem **items, int count)
{
	ErrorData *error;

	stage->items = items;
	stage->count = count;
	stage->batch->current = count == 1 ? items[0] : NULL;
	if ((error = batch_attempt(stage->batch, write_slice, stage)) == NULL)
		return true;
	if (count == 1)
		batch_blame_current(stage->batch, error);
	FreeErrorData(error);
	return count == 1;
}

/* An error may only mean that a key was not new after all, so it is laid on no record. */
static bool
try_without_probes(WriteStage *stage, BatchItem **items, int count)
{
	const Job *job = stage->batch->job;
	bool is_written;

	if (job->streak == NULL || !streak_is_long(job->streak) ||
		!store_can_skip_probes(job->plan->store) || count == 1)
		return false;
	stage->expects_new_keys = true;
	is_written = try_slice(stage, items, count);
	stage->expects_new_keys = false;
	return is_written;
}

/*
 * Slices shrink fast after a failure and double after a success.  So one record at fault costs a
 * few attempts, and a batch in which all are at fault costs one attempt a record.
 */
static void
write_in_slices(WriteStage *stage, BatchItem **items, int count, int first_length)
{
	for (int first = 0, wanted = first_length; first < count;)
	{
		int length = Min(Max(wanted, 1), count - first);
		bool is_done = try_slice(stage, items + first, length);

		wanted = is_done && items[first]->fault == NULL ? length * 2 : length / SLICE_SHRINKING;
		first += is_done ? length : 0;
	}
}

/* After the batch as a whole has failed.  Each suspect is tried alone, and the rest between them.
 */
static void
write_around_faults(WriteStage *stage, BatchItem **items, int count)
{
	bool *is_suspect = batch_screen(stage->batch, items, count);

	if (is_suspect == NULL)
	{
		write_in_slices(stage, items, count, count / SLICE_SHRINKING);
		return;
	}
	for (int first = 0, end; first < count; first = end)
	{
		end = first + 1;
		while (!is_suspect[first] && end < count && !is_suspect[end])
			end++;
		write_in_slices(stage, items + first, end - first, end - first);
	}
}

static BucketSet
buckets_needed(const Batch *batch)
{
	BucketSet buckets = 0;

	for (const BatchItem *item = batch->items; item < batch->items + batch->count; item++)
	{
		/* Several workers may park this record, and must take turns, or they could deadlock. */
		if (item->fault != NULL && item->is_uncounted)
			return ALL_BUCKETS;
		for_each_edit (edit, item->edits)
			buckets |= buckets_for_edit(batch->job->plan->layout, edit);
	}
	return buckets;
}

void
batch_write(Batch *batch)
{
	const SinkPlan *plan = batch->job->plan;
	BatchItem **items = palloc(batch->count * sizeof(BatchItem *));
	WriteStage stage = {batch};
	int count = 0;

	for (int i = 0; i < batch->count; i++)
		if (batch->items[i].edits != NULL)
			items[count++] = &batch->items[i];

	/* Outside any subtransaction, whose rollback would release them. */
	buckets_lock(plan->layout, buckets_needed(batch));
	stage.bounds = bounds_load(plan->layout);
	batch->may_have_ties = stage.bounds.any_tie;
	if (batch->job->ignores_horizon)
		stage.bounds.horizon = NULL;

	plan_begin_writing(plan);
	if (count > 0 && !try_without_probes(&stage, items, count) && !try_slice(&stage, items, count))
		write_around_faults(&stage, items, count);
	plan_end_writing(plan);
}
