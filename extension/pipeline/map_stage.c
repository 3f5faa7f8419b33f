/*
 * map_stage.c
 *		Takes a batch's records through their format, their envelope and the mapping.
 *
 * An error here is always about the record in hand, so the stage goes on with the next one.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "catalog/role.h"
#include "map/place.h"
#include "pipeline/map_stage.h"
#include "rule/one_key.h"

typedef struct MapStage
{
	Batch *batch;
	bool has_seen_edit; /* of the current record */
} MapStage;

/*
 * A record must be written whole, so it belongs to one worker: the one that has the key of its
 * first edit, or the first worker if that is a truncate.
 */
static bool
is_wanted(const Row *key, void *arg)
{
	MapStage *stage = arg;
	const Job *job = stage->batch->job;
	BatchItem *item = stage->batch->current;

	if (!stage->has_seen_edit && key != NULL)
		item->is_uncounted = !job_has_key(job, key);
	stage->has_seen_edit = true;
	return !item->is_uncounted && (key == NULL || shard_has(job->plan->shard, key));
}

/*
 * If one edit must wait, the whole record does.  But an erased key keeps out every version, and its
 * records must not be kept in lww.parked.
 */
static void
hold_if_early(const Job *job, BatchItem *item)
{
	for_each_edit (edit, item->edits)
		if (edit->fault != NULL &&
			(edit->action == ACTION_TRUNCATE || !key_is_erased(job->plan, &edit->row)))
			item->fault = edit->fault;
	if (item->fault != NULL)
		item->edits = NULL;
}

static void
map_remaining(void *arg)
{
	MapStage *stage = arg;
	Batch *batch = stage->batch;
	const Job *job = batch->job;
	KeyFilter filter = {is_wanted, stage};
	bool takes_all = !job_is_shared(job) && job->plan->shard == NULL;
	bool is_first_worker = !job_is_shared(job) || job->worker == 0;

	/* The current item never passes the last, since any message, as of the commit, describes it. */
	for (BatchItem *item = batch->current; item < batch->items + batch->count; item++)
	{
		batch->current = item;
		CHECK_FOR_INTERRUPTS();
		*item = (BatchItem){item->record, .parked_id = item->parked_id,
							.parked_tie = item->parked_tie, .is_uncounted = !is_first_worker};
		stage->has_seen_edit = false;
		item->edits = mapping_edits(job->plan->mapping, item->record, takes_all ? NULL : &filter);
		if (job->plan->layout->place >= 0)
			place_edits(job->plan->layout, item->edits, item->record);
		hold_if_early(job, item);
	}
}

/*
 * A record that shows no key is left to the first worker too.  But the key's type may be altered,
 * or its schema be registered, before that worker gets there; it could then take the record for
 * ours.  So whoever fails for such a reason parks the record.
 */
static bool
others_may_find_key(const Batch *batch, const ErrorData *error)
{
	return mapping_culprit(batch->job->plan->mapping) != NULL ||
		   error->sqlerrcode == ERRCODE_UNDEFINED_OBJECT;
}

void
batch_map(Batch *batch)
{
	MapStage stage = {batch};
	int level = guc_pin_conversion();

	selection_begin_batch(mapping_selection(batch->job->plan->mapping));
	batch->is_mapping = true;
	for (BatchItem *next = batch->items; next < batch->items + batch->count;
		 next = batch->current + 1)
	{
		ErrorData *error;

		batch->current = next;
		if ((error = batch_attempt(batch, map_remaining, &stage)) == NULL)
			break;
		if (!batch->current->is_uncounted || others_may_find_key(batch, error))
			batch_blame_current(batch, error);
		FreeErrorData(error);
	}
	batch->current = NULL;
	batch->is_mapping = false;
	guc_restore(level);
}
