/*
 * park_stage.c
 *		Parks the records of a batch that are at fault, and lets go those that no longer are.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "catalog/parked.h"
#include "pipeline/key_changes.h"
#include "pipeline/park_stage.h"
#include "rule/rule.h"

/*
 * A parked tie that is tried again has changed nothing, and so counts as parked.  If it is the
 * winner it is a duplicate by now, which settles nothing either.
 */
static void
keep_if_still_tied(const SinkPlan *plan, BatchItem *item)
{
	if (item->parked_tie == NULL || item_fault(item) != NULL)
		return;
	if (item_tied_edit(item) == NULL && item_outcome(item) == OUTCOME_DUPLICATE &&
		plan->rule->settles_tie != NULL)
		item->edits->tie = item->parked_tie;
	if (item_tied_edit(item) != NULL)
		item->fault = item_tied_edit(item)->tie;
}

/* Returns false if the item is not to be parked. */
static bool
park_item(Batch *batch, const BatchItem *item)
{
	const SinkPlan *plan = batch->job->plan;
	const Fault *fault = item_fault(item);
	const Edit *tied = fault == NULL || fault->kind == FAULT_TIE ? item_tied_edit(item) : NULL;
	List *awaited_keys;

	if (fault == NULL && tied == NULL)
		return false;
	fault = tied != NULL ? tied->tie : fault;
	awaited_keys = tied != NULL ? list_make1_int(key_hash(plan->layout, &tied->row))
								: keys_awaited_by(plan->layout, item);
	batch->may_have_ties |= tied != NULL;

	/* A record that stays parked keeps its own bytes, even if it was rewritten for this attempt. */
	if (item->parked_id != 0)
		parked_update(plan->sink, item->parked_id, fault, awaited_keys);
	else if (item->record != NULL)
	{
		parked_add(plan->sink, item->record, fault, awaited_keys);
		batch->job->has_parked_bad |= fault->kind == FAULT_BAD;
	}
	return true;
}

void
batch_park(Batch *batch)
{
	const SinkPlan *plan = batch->job->plan;
	Datum *resolved = NULL;
	int nresolved = 0;

	for (BatchItem *item = batch->items; item < batch->items + batch->count; item++)
	{
		keep_if_still_tied(plan, item);
		if (park_item(batch, item) || item->parked_id == 0)
			continue;
		resolved = resolved != NULL ? resolved : palloc(batch->count * sizeof(Datum));
		resolved[nresolved++] = Int64GetDatum(item->parked_id);
	}
	if (nresolved > 0)
		parked_discard(plan->sink, arg_array(INT8OID, resolved, nresolved));
}
