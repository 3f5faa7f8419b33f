/*
 * batch.c
 *		Takes records through the mapping and the merge, and finds those that are at fault.
 *
 * Each of the two steps runs in one subtransaction for as long as all goes well.  An error in
 * the mapping names its record, so the step goes on with the next one.  An error in the merge
 * may not (an index entry or a foreign key is checked later), so that step is repeated on
 * shorter stretches until one record stands alone.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "portability/instr_time.h"
#include "utils/memutils.h"

#include "apply/batch.h"
#include "apply/evolve.h"
#include "merge/bounds.h"
#include "merge/buckets.h"

/* In a shorter batch, or one of partial rows or deltas, changes keep their order. */
#define MIN_SCREENED_BATCH 200

typedef struct Batch
{
	SinkPlan *plan;
	const Record *records; /* NULL if the changes came from none */
	Verdict *verdicts;
	int count;
	int options;
	bool converting;
	int current;     /* the record that an error would be about, or -1 if that is not known */
	bool is_foreign; /* that record is another worker's */

	/* The changes, where each has its verdict, and the stretch of them that is being merged. */
	Change **changes;
	int *places;
	int nchanges;
	int first;
	int length;
	int screened;
	Bounds bounds;
} Batch;

static Fault too_late = {
	FAULT_TOO_LATE,
	ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
	"version is at or below that of a purged tombstone, so the row may have been deleted since. If it has not, apply it with force => true.",
};

static Fault awaits_values = {
	FAULT_WAITING,
	ERRCODE_NO_DATA_FOUND,
	"the row's key has changed, and its unchanged large values are not in the record. They come from the old key's row, once that and its delete have been read. If they never will be, set REPLICA IDENTITY FULL on the source table and snapshot the row again.",
};

static void
add_error_context(void *arg)
{
	Batch *batch = arg;
	char *culprit = batch->converting ? mapping_culprit(batch->plan->mapping) : NULL;
	bool is_known = batch->records != NULL && batch->current >= 0;

	if (culprit != NULL)
		errcontext("%s", culprit);
	errcontext("%s", record_describe(is_known ? &batch->records[batch->current] : NULL,
									 batch->plan->sink->name));
}

/* Returns the error if it is the fault of a record, and raises any other. */
static ErrorData *
attempt(Batch *batch, void (*step)(void *))
{
	ErrorContextCallback context = {error_context_stack, add_error_context, batch};
	ErrorData *error = NULL;

	/* A subtransaction is needed only if the error might not be raised again. */
	error_context_stack = &context;
	if ((batch->options & BATCH_RAISE) && batch->count == 1 &&
		(batch->converting || merger_is_direct(batch->plan->merger)))
		step(batch);
	else
		error = try_in_subtransaction(step, batch);
	error_context_stack = context.previous;

	if (error != NULL && fault_kind(error, batch->converting) >= FAULT_PASSING)
		ReThrowError(error);
	return error;
}

static void
blame_current(Batch *batch, ErrorData *error)
{
	Fault *fault = palloc(sizeof(Fault));

	*fault = (Fault){
		.kind = fault_kind(error, batch->converting),
		.sqlstate = error->sqlerrcode,
		.reason =
			fault_describe(error, batch->converting ? mapping_culprit(batch->plan->mapping) : NULL),
	};
	if ((batch->options & BATCH_RAISE) && fault->kind == FAULT_BAD)
		ReThrowError(error);
	batch->verdicts[batch->current].outcome = OUTCOME_PARKED;
	batch->verdicts[batch->current].fault = fault;
}

static bool
is_shared_out(const Batch *batch)
{
	return (batch->options & BATCH_OWN_KEYS) && batch->plan->sink->workers > 1;
}

/* Each worker has its own buckets, so that none waits for another's. */
bool
batch_key_is_foreign(const SinkPlan *plan, int options, const Change *key)
{
	return (options & BATCH_OWN_KEYS) &&
		   bucket_number(plan->layout, key) % plan->sink->workers != plan->worker;
}

static bool
is_our_key(const Change *key, void *arg)
{
	Batch *batch = arg;
	const SinkPlan *plan = batch->plan;

	batch->is_foreign = is_shared_out(batch) && batch_key_is_foreign(plan, batch->options, key);
	return !batch->is_foreign && shard_has(plan->shard, key);
}

/*
 * A record without a key is left to the first worker.  But the key's type may be altered, or its
 * schema be registered, before that worker gets there; it could then take the record for ours.  So
 * whoever fails for such a reason parks the record.
 */
static bool
others_may_find_key(const Batch *batch, const ErrorData *error)
{
	return mapping_culprit(batch->plan->mapping) != NULL ||
		   error->sqlerrcode == ERRCODE_UNDEFINED_OBJECT;
}

static void
map_remaining(void *arg)
{
	Batch *batch = arg;
	const SinkPlan *plan = batch->plan;
	KeyFilter filter = {is_our_key, batch};
	bool takes_all = !is_shared_out(batch) && plan->shard == NULL;

	for (; batch->current < batch->count; batch->current++)
	{
		Change *change;

		CHECK_FOR_INTERRUPTS();
		batch->is_foreign = is_shared_out(batch) && plan->worker > 0;
		change = mapping_apply(plan->mapping, &batch->records[batch->current],
							   takes_all ? NULL : &filter);
		batch->verdicts[batch->current] =
			(Verdict){OUTCOME_SKIPPED, NULL, batch->is_foreign ? NULL : change, batch->is_foreign};
	}
}

static void
map_all(Batch *batch)
{
	int level = guc_pin_conversion();
	ErrorData *error;

	batch->converting = true;
	batch->current = 0;
	while ((error = attempt(batch, map_remaining)) != NULL)
	{
		batch->verdicts[batch->current] =
			(Verdict){OUTCOME_SKIPPED, .is_foreign = batch->is_foreign};
		if (!batch->is_foreign || others_may_find_key(batch, error))
			blame_current(batch, error);
		FreeErrorData(error);
		batch->current++;
	}
	batch->converting = false;
	guc_restore(level);
}

static void
merge_stretch(void *arg)
{
	Batch *batch = arg;
	MemoryContext context =
		AllocSetContextCreate(CurTransactionContext, "lww merge", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	Bounds bounds = batch->bounds;

	merge_changes(batch->plan->merger, &bounds, batch->changes + batch->first, batch->length);
	batch->bounds = bounds;
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);

	for (int i = batch->first; i < batch->first + batch->length; i++)
	{
		Verdict *verdict = &batch->verdicts[batch->places[i]];

		verdict->outcome = batch->changes[i]->outcome;
		verdict->fault = verdict->outcome != OUTCOME_PARKED ? NULL
						 : batch->changes[i]->awaits_values ? &awaits_values
															: &too_late;
	}
}

static void
screen_remaining(void *arg)
{
	Batch *batch = arg;
	MemoryContext context =
		AllocSetContextCreate(CurTransactionContext, "lww screen", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);

	merge_screen(batch->plan->merger, batch->changes, batch->nchanges, &batch->screened);
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
}

/*
 * Moves to the front the changes that break a constraint by themselves, and returns where they
 * end.  Left in place, each would cut the batch, and undo the writes before it.  The rule does
 * not mind the order.
 */
static int
put_suspects_first(Batch *batch)
{
	int end = batch->first;
	ErrorData *error;

	for (batch->screened = end;
		 (error = attempt(batch, screen_remaining)) != NULL && batch->screened < batch->nchanges;
		 batch->screened++)
	{
		Change *suspect = batch->changes[batch->screened];
		int place = batch->places[batch->screened];
		size_t passed = batch->screened - end;

		memmove(&batch->changes[end + 1], &batch->changes[end], passed * sizeof(Change *));
		memmove(&batch->places[end + 1], &batch->places[end], passed * sizeof(int));
		batch->changes[end] = suspect;
		batch->places[end++] = place;
		FreeErrorData(error);
	}
	return end;
}

/*
 * Stretches shrink fast after a failure and double after a success.  So one culprit costs a
 * few attempts, and a batch in which every record fails costs one attempt a record.
 */
static void
merge_in_stretches(Batch *batch)
{
	bool may_screen = batch->nchanges >= MIN_SCREENED_BATCH && !batch->plan->layout->by_column &&
					  batch->plan->layout->mode != MODE_SEQUENCE && !(batch->options & BATCH_RAISE);
	int wanted = batch->nchanges;
	int suspects_end = 0;

	while (batch->first < batch->nchanges)
	{
		bool is_suspect = batch->first < suspects_end;
		ErrorData *error;

		batch->length = is_suspect ? 1 : Min(wanted, batch->nchanges - batch->first);
		batch->current = batch->length == 1 ? batch->places[batch->first] : -1;
		error = attempt(batch, merge_stretch);
		if (error != NULL && batch->bounds.expects_new_keys)
		{
			batch->bounds.expects_new_keys = false;
			continue;
		}
		if (error != NULL && may_screen)
			suspects_end = put_suspects_first(batch);
		may_screen = false;
		if (batch->first >= suspects_end)
			wanted = error == NULL ? batch->length * 2 : Max(batch->length / 8, 1);
		if (error != NULL && batch->length == 1)
			blame_current(batch, error);
		if (error == NULL || batch->length == 1)
			batch->first += batch->length;
		if (error != NULL)
			FreeErrorData(error);
	}
}

static double
seconds_since(const instr_time *start)
{
	instr_time now;

	INSTR_TIME_SET_CURRENT(now);
	INSTR_TIME_SUBTRACT(now, *start);
	return INSTR_TIME_GET_DOUBLE(now);
}

static void
merge_all(Batch *batch, Counts *counts)
{
	SinkPlan *plan = batch->plan;
	BucketSet buckets = 0;
	instr_time clock;

	INSTR_TIME_SET_CURRENT(clock);
	batch->changes = palloc(batch->count * sizeof(Change *));
	batch->places = palloc(batch->count * sizeof(int));
	for (int i = 0; i < batch->count; i++)
	{
		/* Several workers may park this record, and must take turns, or they could deadlock. */
		if (batch->verdicts[i].fault != NULL && batch->verdicts[i].is_foreign)
			buckets = ALL_BUCKETS;
		if (batch->verdicts[i].change == NULL)
			continue;
		buckets |= bucket_of(plan->layout, batch->verdicts[i].change);
		batch->changes[batch->nchanges] = batch->verdicts[i].change;
		batch->places[batch->nchanges++] = i;
	}

	/* Outside any subtransaction, whose rollback would release them. */
	buckets_lock(plan->layout, buckets);
	batch->bounds = bounds_load(plan->layout);
	if (batch->options & BATCH_IGNORE_HORIZON)
		batch->bounds.horizon = NULL;
	batch->bounds.expects_new_keys = batch->options & BATCH_EXPECT_NEW;

	plan_begin_writing(plan);
	merge_in_stretches(batch);
	plan_end_writing(plan);

	for (int i = 0; i < batch->count; i++)
		counts->of[batch->verdicts[i].outcome] += !batch->verdicts[i].is_foreign;
	counts->write_seconds += seconds_since(&clock);
}

static Batch
batch_begin(SinkPlan *plan, const Record *records, int count, int options)
{
	return (Batch){.plan = plan,
				   .records = records,
				   .verdicts = palloc0(count * sizeof(Verdict)),
				   .count = count,
				   .options = options};
}

Verdict *
batch_apply(SinkPlan *plan, const Record *records, int count, int options, Counts *counts)
{
	Batch batch = batch_begin(plan, records, count, options);
	instr_time clock;

	INSTR_TIME_SET_CURRENT(clock);
	do
		map_all(&batch);
	while (evolve_table(plan));
	counts->decode_seconds += seconds_since(&clock);
	merge_all(&batch, counts);
	return batch.verdicts;
}

Verdict *
batch_map(SinkPlan *plan, const Record *records, int count, int options)
{
	Batch batch = batch_begin(plan, records, count, options);

	map_all(&batch);
	return batch.verdicts;
}

Verdict *
batch_apply_changes(SinkPlan *plan, Change **changes, int count, int options, Counts *counts)
{
	Batch batch = batch_begin(plan, NULL, count, options);

	for (int i = 0; i < count; i++)
		batch.verdicts[i] = (Verdict){OUTCOME_SKIPPED, NULL,
									  shard_has(plan->shard, changes[i]) ? changes[i] : NULL};
	merge_all(&batch, counts);
	return batch.verdicts;
}
