/*
 * lost_delete.c
 *		Notices a delete that compaction has replaced with the null that followed it.
 *
 * The null has no position, so it cannot delete anything.  But if the record before it is gone
 * and its key still has a row, someone should know.
 */
#include "postgres.h"

#include "map/identify.h"
#include "pipeline/lost_delete.h"
#include "rule/one_key.h"

/* Only the key's own worker knows whether it has missed the delete. */
static bool
key_still_has_row(const Job *job, const Record *null)
{
	const Edit *key = identify_keys(job->plan->mapping, null);

	return key != NULL && job_has_key(job, &key->row) && key_has_live_row(job->plan, &key->row);
}

void
batch_find_lost_deletes(Batch *batch)
{
	const Fault *fault = mapping_envelope(batch->job->plan->mapping)->lost_delete;

	for (BatchItem *item = batch->items; fault != NULL && item < batch->items + batch->count;
		 item++)
	{
		const Record *record = item->record;

		if (record == NULL || !record->follows_gap || record->value.data != NULL ||
			item_outcome(item) != OUTCOME_SKIPPED || !key_still_has_row(batch->job, record))
			continue;
		item_set_fault(item, fault);
		item->is_uncounted = false;
	}
}
