/*
 * settled_ties.c
 *		Removes the parked ties that a batch's records have settled.
 *
 * Ties are found by the hashes of their keys, and are mapped again to be compared with the batch's
 * edits.  A key with such a hash is in a bucket that the batch holds.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "catalog/parked_ties.h"
#include "catalog/stored_record.h"
#include "pipeline/map_stage.h"
#include "pipeline/plan_cache.h"
#include "pipeline/settled_ties.h"
#include "pipeline/taken_rows.h"
#include "rule/rule.h"
#include "rule/runs.h"

/* The edits of a batch that may settle a tie. */
typedef struct Settling
{
	SinkPlan *plan;
	Edit **by_key;
	int count;
	List *truncates;
	Arg hashes; /* of their keys; null if there is a truncate */

	int32 sink_id; /* whose ties are being looked at */
} Settling;

/*
 * A whole row that has tied itself brings no newer version.  Were it counted, a key that only ever
 * ties would have all its parked records mapped again for each batch.
 */
static bool
may_settle(const Edit *edit)
{
	if (edit->outcome == OUTCOME_TIE_WON || edit->outcome == OUTCOME_TIE_LOST)
		return edit->tie == NULL || edit->is_partial;
	return edit->outcome != OUTCOME_STALE && edit->outcome != OUTCOME_PARKED &&
		   edit->outcome != OUTCOME_SKIPPED;
}

static Settling
collect_edits(const Batch *batch)
{
	Settling settling = {batch->job->plan};
	const Layout *layout = settling.plan->layout;
	List *edits = NIL;
	Datum *hashes;

	for (const BatchItem *item = batch->items; item < batch->items + batch->count; item++)
		for_each_edit (edit, item->edits)
		{
			if (edit->outcome == OUTCOME_TRUNCATED)
				settling.truncates = lappend(settling.truncates, edit);
			else if (may_settle(edit))
				edits = lappend(edits, edit);
		}
	settling.count = list_length(edits);
	settling.by_key = palloc(settling.count * sizeof(Edit *));
	hashes = palloc(settling.count * sizeof(Datum));
	for (int i = 0; i < settling.count; i++)
	{
		settling.by_key[i] = list_nth(edits, i);
		hashes[i] = Int32GetDatum(key_hash(layout, &settling.by_key[i]->row));
	}
	settling.by_key = edits_sort_by_key(layout, settling.by_key, settling.count, RUN_BY_ARRIVAL);
	settling.hashes = arg_array(INT4OID, hashes, settling.count);
	settling.hashes.datum.isnull = settling.truncates != NIL;
	return settling;
}

/* The index after the last edit whose key is not above this one. */
static int
end_of_key(const Settling *settling, const Row *key)
{
	int low = 0;
	int high = settling->count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (key_compare(settling->plan->layout, &settling->by_key[middle]->row, key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool
is_settled(const Settling *settling, const Edit *tied, int sqlstate)
{
	const Layout *layout = settling->plan->layout;
	const Rule *rule = settling->plan->rule;
	ListCell *cell;

	foreach (cell, settling->truncates)
		if (rule->settles_tie(layout, lfirst(cell), tied, sqlstate))
			return true;
	for (int i = end_of_key(settling, &tied->row) - 1;
		 i >= 0 && key_compare(layout, &settling->by_key[i]->row, &tied->row) == 0; i--)
		if (rule->settles_tie(layout, settling->by_key[i], tied, sqlstate))
			return true;
	return false;
}

/* Which of a record's edits has tied is not kept, so all of them must be settled. */
static bool
is_record_settled(const Settling *settling, const BatchItem *item, int sqlstate)
{
	for_each_edit (edit, item->edits)
		if (edit->action == ACTION_TRUNCATE || !is_settled(settling, edit, sqlstate))
			return false;
	return item->edits != NULL;
}

static void
remove_settled(const Settling *settling, SinkPlan *plan, List *ties)
{
	Batch batch = {&(Job){plan}, palloc(list_length(ties) * sizeof(BatchItem)), list_length(ties)};
	Datum *ids = palloc(batch.count * sizeof(Datum));
	int nsettled = 0;

	for (int i = 0; i < batch.count; i++)
		batch.items[i] = (BatchItem){&((Parked *) list_nth(ties, i))->record};
	batch_map(&batch);
	for (int i = 0; i < batch.count; i++)
	{
		const Parked *tie = list_nth(ties, i);

		if (tie->taken.texts != NULL)
			batch.items[i].edits = taken_row_edit(plan->layout, &tie->taken, &batch.items[i].fault);
		if (is_record_settled(settling, &batch.items[i], tie->fault.sqlstate))
			ids[nsettled++] = Int64GetDatum(tie->id);
	}
	if (nsettled > 0)
		parked_discard(plan->sink, arg_array(INT8OID, ids, nsettled));
}

/* Each sink of the table has its own way to find a record's key and version. */
static void
look_at_sink(void *arg)
{
	const Settling *settling = arg;
	Arg ids = ties_at_keys(settling->sink_id, settling->hashes);
	bool is_own = settling->sink_id == settling->plan->sink->id;
	const Sink *sink;
	SinkPlan *plan;
	ParkedScan scan;
	MemoryContext context;
	MemoryContext outer;

	if (ARR_NDIM(DatumGetArrayTypeP(ids.datum.value)) == 0 ||
		(sink = is_own ? settling->plan->sink : sink_by_id(settling->sink_id, NoLock)) == NULL)
		return;
	plan = is_own ? settling->plan : plan_open(sink, AccessShareLock);
	scan = (ParkedScan){sink, &ids};
	context = AllocSetContextCreate(CurrentMemoryContext, "lww ties", ALLOCSET_DEFAULT_SIZES);
	outer = MemoryContextSwitchTo(context);
	for (List *ties; (ties = parked_next(&scan, BATCH_MAX_RECORDS)) != NIL;
		 MemoryContextReset(context))
		remove_settled(settling, plan, ties);
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	if (!is_own)
		plan_close(plan);
}

void
batch_remove_settled_ties(Batch *batch)
{
	const SinkPlan *plan = batch->job->plan;
	List *sink_ids = batch->may_have_ties && plan->rule->settles_tie != NULL
						 ? sinks_with_ties(&plan->sink->target)
						 : NIL;
	Settling settling;
	ListCell *cell;

	if (sink_ids == NIL)
		return;
	settling = collect_edits(batch);
	foreach (cell, sink_ids)
	{
		ErrorData *error;

		/* A sink that is broken keeps its ties, and does not stop this one. */
		settling.sink_id = lfirst_int(cell);
		if ((error = try_in_subtransaction(look_at_sink, &settling)) != NULL &&
			fault_kind(error, false) == FAULT_PASSING)
			ReThrowError(error);
	}
}
