/*
 * sequence.c
 *		Keeps the records of a sequence that come before their turn, and applies them in it.
 *
 * Records that are in order never come here: see merge/run_sequence.c.  The others are kept as they
 * came, so that one which fails in its turn can be parked like any other.  It then leaves a gap.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "apply/parked.h"
#include "apply/queue.h"
#include "apply/sequence.h"
#include "apply/stored_record.h"
#include "merge/buckets.h"

/* One key's queue, and those of its records that are in the present batch, by number. */
typedef struct Settlement
{
	SinkPlan *plan;
	Queue queue;
	Verdict **arrivals;
	int narrivals;
	int options;
	Counts *counts;
	MemoryContext verdicts_context;
	bool has_parked;
} Settlement;

static Fault after_skip = {
	FAULT_TOO_LATE,
	ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
	"its number was skipped, and the sequence has gone on without it. Correct the row by hand, and discard the record.",
};

static Fault remapped = {
	FAULT_BAD,
	ERRCODE_DATA_EXCEPTION,
	"it has waited for its turn, and by the sink's present settings it is not that record of that key.",
};

static void
amend(Settlement *settlement, Verdict *verdict, Outcome outcome, const Fault *fault)
{
	settlement->counts->of[verdict->outcome]--;
	settlement->counts->of[outcome]++;
	verdict->outcome = outcome;
	if (fault == NULL)
		return;
	if ((settlement->options & BATCH_RAISE) && fault->kind == FAULT_BAD)
		ereport(ERROR, errcode(fault->sqlstate), errmsg("%s", fault->reason));
	verdict->fault = MemoryContextAlloc(settlement->verdicts_context, sizeof(Fault));
	*verdict->fault = (Fault){fault->kind, fault->sqlstate,
							  MemoryContextStrdup(settlement->verdicts_context, fault->reason)};
}

/* Numbers are released in ascending order, so the search goes on from where it was. */
static Verdict *
take_arrival(Settlement *settlement, int64 number)
{
	for (; settlement->narrivals > 0; settlement->arrivals++, settlement->narrivals--)
	{
		Verdict *verdict = *settlement->arrivals;
		int64 own = change_sequence(settlement->plan->layout, verdict->change);

		if (own >= number && (own > number || verdict->outcome == OUTCOME_BUFFERED))
			return own == number ? verdict : NULL;
	}
	return NULL;
}

/* One that has come in this batch is counted once, and is the caller's to park. */
static void
conclude(Settlement *settlement, const Queued *queued, const Verdict *result)
{
	Verdict *arrival = take_arrival(settlement, queued->number);

	if (arrival != NULL)
	{
		amend(settlement, arrival, result->outcome, result->fault);
		return;
	}
	settlement->counts->of[result->outcome]++;
	if (result->fault != NULL)
		parked_add(settlement->plan->sink, &queued->record, result->fault);
	settlement->has_parked |= result->fault != NULL;
}

/* Returns how many of the records, from the first, still map to their key and number. */
static int
map_ready(const Settlement *settlement, List *ready, Change **changes, Fault **fault)
{
	const Layout *layout = settlement->plan->layout;
	Record *records = palloc(list_length(ready) * sizeof(Record));
	const Verdict *mapped;
	int count;

	for (int i = 0; i < list_length(ready); i++)
		records[i] = ((Queued *) list_nth(ready, i))->record;
	mapped = batch_map(settlement->plan, records, list_length(ready), 0);
	for (count = 0; count < list_length(ready); count++)
	{
		const Queued *queued = list_nth(ready, count);
		Change *change = changes[count] = mapped[count].change;

		*fault = mapped[count].fault != NULL ? mapped[count].fault : &remapped;
		if (change == NULL || change_sequence(layout, change) != queued->number ||
			key_compare(layout, change, settlement->queue.key) != 0)
			break;
		change->is_released = true;
		change->follows = queued->follows;
	}
	return count;
}

/* Returns whether all of them have landed, so that more may follow. */
static bool
release_some(Settlement *settlement, List *ready)
{
	Change **changes = palloc(list_length(ready) * sizeof(Change *));
	Verdict unmapped = {OUTCOME_PARKED};
	int count = map_ready(settlement, ready, changes, &unmapped.fault);
	const Verdict *results = batch_apply_changes(settlement->plan, changes, count, 0, &(Counts){0});
	const Queued *last = NULL;
	bool goes_on = true;

	for (int i = 0; goes_on && i < list_length(ready); i++)
	{
		const Verdict *result = i < count ? &results[i] : &unmapped;

		goes_on = result->outcome != OUTCOME_PARKED && result->outcome != OUTCOME_BUFFERED;
		if (result->outcome != OUTCOME_BUFFERED)
			conclude(settlement, last = list_nth(ready, i), result);
		if (goes_on)
			settlement->queue.progress.position =
				Max(settlement->queue.progress.position, last->number);
	}
	if (last != NULL)
		queue_remove(&settlement->queue, ((Queued *) linitial(ready))->number, last->number);
	return goes_on;
}

static void
release_and_close(Settlement *settlement)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww release", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);

	for (List *ready;
		 (ready = queue_peek(&settlement->queue)) != NIL && release_some(settlement, ready);)
		MemoryContextReset(context);
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	queue_close(&settlement->queue);
}

static int
compare_arrivals(const void *left, const void *right, void *layout)
{
	const Verdict *a = *(Verdict *const *) left;
	const Verdict *b = *(Verdict *const *) right;
	int order = key_compare(layout, a->change, b->change);

	if (order == 0)
		order = version_compare(layout, a->change, b->change);
	return order != 0 ? order : (a > b) - (a < b);
}

bool
sequence_settle(SinkPlan *plan, const Record *records, Verdict *verdicts, int count, int options,
				Counts *counts)
{
	Settlement settlement = {plan, .options = options, .counts = counts,
							 .verdicts_context = CurrentMemoryContext};
	MemoryContext context;
	Verdict **early;
	int nearly = 0;

	if (plan->sink->mode != MODE_SEQUENCE)
		return false;
	early = palloc(count * sizeof(Verdict *));
	for (int i = 0; i < count; i++)
		if (verdicts[i].outcome == OUTCOME_BUFFERED)
			early[nearly++] = &verdicts[i];
	if (nearly == 0)
		return false;
	qsort_arg(early, nearly, sizeof(Verdict *), compare_arrivals, plan->layout);

	context = AllocSetContextCreate(CurrentMemoryContext, "lww queue", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(context);
	for (int first = 0, end = 0; first < nearly; first = end, MemoryContextReset(context))
	{
		settlement.queue = queue_open(plan, early[first]->change);
		for (; end < nearly &&
			   key_compare(plan->layout, early[first]->change, early[end]->change) == 0;
			 end++)
		{
			Outcome outcome =
				queue_add(&settlement.queue, change_sequence(plan->layout, early[end]->change),
						  &records[early[end] - verdicts]);

			amend(&settlement, early[end], outcome, outcome == OUTCOME_PARKED ? &after_skip : NULL);
		}
		settlement.arrivals = early + first;
		settlement.narrivals = end - first;
		release_and_close(&settlement);
	}
	MemoryContextSwitchTo(settlement.verdicts_context);
	MemoryContextDelete(context);

	/* What fills a gap must get in, however full the buffer is. */
	if (counts->of[OUTCOME_BUFFERED] > 0)
		queue_check_limit(plan->sink);
	if (plan->sink->on_gap != GAP_WAIT)
		sink_call_worker(plan->sink);
	return settlement.has_parked;
}

bool
sequence_skip_gap(SinkPlan *plan, const Change *key, Counts *counts)
{
	Settlement settlement = {plan, queue_open(plan, key), .counts = counts};
	bool had_gap = queue_skip_gap(&settlement.queue);

	release_and_close(&settlement);
	return had_gap;
}

typedef struct Identification
{
	SinkPlan *plan;
	Record record;
	Change *change;
} Identification;

static void
map_identity(void *arg)
{
	Identification *parked = arg;
	int level = guc_pin_conversion();

	parked->change = mapping_key_and_version(parked->plan->mapping, &parked->record);
	guc_restore(level);
}

/* The key and number of a row of lww.parked_record, or NULL if it does not show them. */
static const Change *
identify(SinkPlan *plan, Rows rows, uint64 row)
{
	Identification parked = {plan, record_from_row(rows, row)};

	return try_reading(map_identity, &parked) ? parked.change : NULL;
}

Arg
sequence_waiting_queues(SinkPlan *plan)
{
	MemoryContext outer = CurrentMemoryContext;
	MemoryContext context = AllocSetContextCreate(outer, "lww waiting", ALLOCSET_DEFAULT_SIZES);
	ArrayBuildState *queues = initArrayResult(INT8OID, outer, false);
	int64 after = 0;

	MemoryContextSwitchTo(context);
	for (Rows rows; (rows = catalog_query("SELECT * FROM lww.parked_record WHERE sink_id = $1"
										  " AND kind = 'waiting' AND id > $2 ORDER BY id LIMIT 100",
										  arg_int4(plan->sink->id), arg_int8(after)))
						.count > 0;
		 MemoryContextReset(context))
	{
		for (uint64 row = 0; row < rows.count; row++)
		{
			const Change *change = identify(plan, rows, row);
			Progress progress = change ? merge_read_progress(plan->merger, change) : (Progress){0};

			if (progress.queue != 0 && change_sequence(plan->layout, change) > progress.position)
				accumArrayResult(queues, Int64GetDatum(progress.queue), false, INT8OID, outer);
		}
		after = rows_int8(rows, rows.count - 1, "id");
	}
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	return arg_array(INT8OID, queues->dvalues, queues->nelems);
}

void
sequence_skip_parked(SinkPlan *plan, Arg ids)
{
	Rows rows;

	buckets_lock(plan->layout, ALL_BUCKETS);
	rows = catalog_query(
		"SELECT * FROM lww.parked_record WHERE sink_id = $1 AND id = ANY ($2) AND kind <> 'too_late' ORDER BY id",
		arg_int4(plan->sink->id), ids);
	for (uint64 row = 0; row < rows.count; row++)
	{
		const Change *change = identify(plan, rows, row);
		Counts uncounted = {0};
		Settlement settlement = {plan, .counts = &uncounted};

		if (change == NULL)
		{
			ereport(NOTICE,
					errmsg("parked record " INT64_FORMAT " does not show its key and number",
						   rows_int8(rows, row, "id")),
					errhint("If it leaves a gap in lww.gaps, close that with lww.skip_gap."));
			continue;
		}
		settlement.queue = queue_open(plan, change);
		queue_skip_number(&settlement.queue, change_sequence(plan->layout, change));
		release_and_close(&settlement);
	}
}
