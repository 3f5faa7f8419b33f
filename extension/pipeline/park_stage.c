/*
 * park_stage.c
 *		Parks the records of a batch that are at fault, and lets go those that no longer are.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "catalog/parked.h"
#include "pipeline/key_changes.h"
#include "pipeline/park_stage.h"

/* A record that stays parked keeps its own bytes, even if it was rewritten for this attempt. */
void
batch_park(Batch *batch)
{
	Job *job = batch->job;
	const Sink *sink = job->plan->sink;
	Datum *resolved = NULL;
	int nresolved = 0;

	for (const BatchItem *item = batch->items; item < batch->items + batch->count; item++)
	{
		const Fault *fault = item_fault(item);

		if (fault != NULL && item->parked_id != 0)
			parked_update(sink, item->parked_id, fault, keys_awaited_by(job->plan->layout, item));
		else if (fault != NULL && item->record != NULL)
		{
			parked_add(sink, item->record, fault, keys_awaited_by(job->plan->layout, item));
			job->has_parked_bad |= fault->kind == FAULT_BAD;
		}
		else if (item->parked_id != 0)
		{
			resolved = resolved != NULL ? resolved : palloc(batch->count * sizeof(Datum));
			resolved[nresolved++] = Int64GetDatum(item->parked_id);
		}
	}
	if (nresolved > 0)
		parked_discard(sink, arg_array(INT8OID, resolved, nresolved));
}
