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

#include "executor/spi.h"
#include "miscadmin.h"
#include "portability/instr_time.h"
#include "utils/memutils.h"

#include "apply/batch.h"
#include "apply/parked.h"
#include "merge/buckets.h"

const char *const outcome_names[OUTCOME_COUNT] = {
	[OUTCOME_INSERTED] = "inserted", [OUTCOME_UPDATED] = "updated",
	[OUTCOME_DELETED] = "deleted",   [OUTCOME_TOMBSTONED] = "tombstoned",
	[OUTCOME_STALE] = "stale",       [OUTCOME_DUPLICATE] = "duplicate",
	[OUTCOME_TIE_WON] = "tie_won",   [OUTCOME_TIE_LOST] = "tie_lost",
	[OUTCOME_PARKED] = "parked",     [OUTCOME_SKIPPED] = "skipped",
};

typedef struct Batch
{
	SinkPlan *plan;
	const Record *records;
	Verdict *verdicts;
	int count;
	bool raise;
	const Record *current; /* the record that an error would be about, if that is known */

	/* Made by the mapping. */
	int mapped;
	Change **changes;
	int nchanges;
	BucketSet buckets;

	/* The stretch of changes that is being merged. */
	int first;
	int length;
} Batch;

static void
add_error_context(void *arg)
{
	Batch *batch = arg;
	char *culprit = batch->mapped < batch->count ? mapping_culprit(batch->plan->mapping) : NULL;

	if (culprit != NULL)
		errcontext("%s", culprit);
	errcontext("%s", record_describe(batch->current, batch->plan->sink->name));
}

/* Returns the error if it is the fault of a record, and raises any other. */
static ErrorData *
attempt(Batch *batch, void (*step)(void *), bool converting)
{
	ErrorContextCallback context = {error_context_stack, add_error_context, batch};
	ErrorData *error = NULL;

	error_context_stack = &context;
	if (batch->raise && batch->count == 1)
		step(batch);
	else
		error = try_in_subtransaction(step, batch);
	error_context_stack = context.previous;

	if (error != NULL && fault_kind(error, converting) >= FAULT_PASSING)
		ReThrowError(error);
	return error;
}

static void
blame_current(Batch *batch, ErrorData *error, bool converting)
{
	Fault *fault = palloc(sizeof(Fault));

	if (batch->raise)
		ReThrowError(error);
	*fault = (Fault){
		.kind = fault_kind(error, converting),
		.sqlstate = error->sqlerrcode,
		.reason = fault_describe(error, converting ? mapping_culprit(batch->plan->mapping) : NULL),
	};
	batch->verdicts[batch->current - batch->records] = (Verdict){OUTCOME_PARKED, fault};
}

static void
map_remaining(void *arg)
{
	Batch *batch = arg;

	for (; batch->mapped < batch->count; batch->mapped++)
	{
		Change *change;

		CHECK_FOR_INTERRUPTS();
		batch->current = &batch->records[batch->mapped];
		change = mapping_apply(batch->plan->mapping, batch->current);
		batch->buckets |= bucket_of(batch->plan->layout, change);
		batch->changes[batch->nchanges++] = change;
	}
}

static void
map_all(Batch *batch)
{
	int level = settings_pin_conversion();
	ErrorData *error;

	while ((error = attempt(batch, map_remaining, true)) != NULL)
	{
		blame_current(batch, error, true);
		FreeErrorData(error);
		batch->mapped++;
	}
	settings_restore(level);
}

static void
merge_stretch(void *arg)
{
	Batch *batch = arg;
	MemoryContext context =
		AllocSetContextCreate(CurTransactionContext, "lww merge", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);

	merge_changes(batch->plan->merger, batch->changes + batch->first, batch->length);
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
}

/*
 * Stretches shrink fast after a failure and double after a success.  So one culprit costs a
 * few attempts, and a batch in which every record fails costs one attempt a record.
 */
static void
merge_all(Batch *batch)
{
	int wanted = batch->nchanges;

	while (batch->first < batch->nchanges)
	{
		ErrorData *error;

		batch->length = Min(wanted, batch->nchanges - batch->first);
		batch->current = batch->length == 1 ? batch->changes[batch->first]->record : NULL;
		error = attempt(batch, merge_stretch, false);
		wanted = error == NULL ? batch->length * 2 : Max(batch->length / 8, 1);

		if (error == NULL)
			for (int i = batch->first; i < batch->first + batch->length; i++)
				batch->verdicts[batch->changes[i]->record - batch->records].outcome =
					batch->changes[i]->outcome;
		else if (batch->length == 1)
			blame_current(batch, error, false);
		if (error == NULL || batch->length == 1)
			batch->first += batch->length;
		if (error != NULL)
			FreeErrorData(error);
	}
}

static void
set_constraints(const char *names, const char *mode)
{
	if (names == NULL)
		return;
	SPI_connect();
	if (SPI_execute(psprintf("SET CONSTRAINTS %s %s", names, mode), false, 0) != SPI_OK_UTILITY)
		elog(ERROR, "could not set constraints");
	SPI_finish();
}

static double
seconds_since(instr_time *start)
{
	instr_time before = *start;

	INSTR_TIME_SET_CURRENT(*start);
	return INSTR_TIME_GET_DOUBLE(*start) - INSTR_TIME_GET_DOUBLE(before);
}

Verdict *
batch_apply(SinkPlan *plan, const Record *records, int count, bool raise, Tally *tally)
{
	Batch batch = {
		.plan = plan,
		.records = records,
		.verdicts = palloc0(count * sizeof(Verdict)),
		.count = count,
		.raise = raise,
		.changes = palloc(count * sizeof(Change *)),
	};
	instr_time clock;

	INSTR_TIME_SET_CURRENT(clock);
	map_all(&batch);
	tally->decode_seconds += seconds_since(&clock);

	/* Outside any subtransaction, whose rollback would release them. */
	buckets_lock(plan->layout, batch.buckets);

	/* A constraint that waited for the commit could not be traced to its record. */
	set_constraints(plan->deferrable, "IMMEDIATE");
	merge_all(&batch);
	set_constraints(plan->deferred, "DEFERRED");
	tally->write_seconds += seconds_since(&clock);

	for (int i = 0; i < count; i++)
		tally->counts[batch.verdicts[i].outcome]++;
	return batch.verdicts;
}

void
batch_apply_or_park(SinkPlan *plan, const Record *records, int count, Tally *tally)
{
	Verdict *verdicts = batch_apply(plan, records, count, plan->sink->stop_on_error, tally);
	bool any_parked = false;

	for (int i = 0; i < count; i++)
	{
		if (verdicts[i].fault == NULL)
			continue;
		parked_add(plan->sink, &records[i], verdicts[i].fault);
		any_parked = true;
	}
	if (any_parked)
		parked_check_limit(plan->sink);
}

void
tally_store(const Sink *sink, const Tally *tally)
{
	Arg args[OUTCOME_COUNT + 4] = {
		arg_int4(sink->id),
		arg_datum(FLOAT8OID, Float8GetDatum(tally->fetch_seconds)),
		arg_datum(FLOAT8OID, Float8GetDatum(tally->decode_seconds)),
		arg_datum(FLOAT8OID, Float8GetDatum(tally->write_seconds)),
	};
	int nargs = 4;
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfoString(
		&sql, "UPDATE lww.sink_counter SET fetch_seconds = fetch_seconds + $2,"
			  " decode_seconds = decode_seconds + $3, write_seconds = write_seconds + $4");
	for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
	{
		args[nargs++] = arg_int8(tally->counts[outcome]);
		appendStringInfo(&sql, ", %s = %s + $%d", outcome_names[outcome], outcome_names[outcome],
						 nargs);
	}
	appendStringInfoString(&sql, " WHERE sink_id = $1");
	catalog_run(sql.data, args, nargs);
}
