/*
 * map_stage.c
 *		Takes a batch's records through their format, their envelope and the mapping.
 *
 * An error here is always about the record in hand, so the stage goes on with the next one.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "catalog/role.h"
#include "pipeline/map_stage.h"

typedef struct MapStage
{
	Batch *batch;
	bool has_seen_key; /* of the current record */
} MapStage;

/* The worker that has a record's first key is the one that counts it. */
static bool
is_wanted(const Row *key, void *arg)
{
	MapStage *stage = arg;
	const Job *job = stage->batch->job;
	bool is_ours = job_has_key(job, key);

	if (!stage->has_seen_key)
		stage->batch->current->is_uncounted = !is_ours;
	stage->has_seen_key = true;
	return is_ours && shard_has(job->plan->shard, key);
}

/* What has no key, such as a truncate, is left to the first worker. */
static Edit *
without_truncates(Edit *edits)
{
	for (Edit **link = &edits; *link != NULL;)
		if ((*link)->action == ACTION_TRUNCATE)
			*link = (*link)->next;
		else
			link = &(*link)->next;
	return edits;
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

	for (; batch->current < batch->items + batch->count; batch->current++)
	{
		BatchItem *item = batch->current;

		CHECK_FOR_INTERRUPTS();
		*item = (BatchItem){item->record, .parked_id = item->parked_id,
							.is_uncounted = !is_first_worker};
		stage->has_seen_key = false;
		item->edits = mapping_edits(job->plan->mapping, item->record, takes_all ? NULL : &filter);
		if (!is_first_worker)
			item->edits = without_truncates(item->edits);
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
	ErrorData *error;

	batch->is_mapping = true;
	for (batch->current = batch->items;
		 (error = batch_attempt(batch, map_remaining, &stage)) != NULL; batch->current++)
	{
		if (!batch->current->is_uncounted || others_may_find_key(batch, error))
			batch_blame_current(batch, error);
		FreeErrorData(error);
	}
	batch->is_mapping = false;
	guc_restore(level);
}
