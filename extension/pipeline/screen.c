/*
 * screen.c
 *		Finds the records that break a constraint by themselves, without writing them.
 *
 * Each record at fault that is found by writing undoes the writes before it in its slice.
 * Screening finds most of them for far less.  It only suspects: a record that is stale is never
 * written, and so breaks nothing.
 */
#include "postgres.h"

#include "lib/bloomfilter.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "pipeline/screen.h"
#include "rule/rule.h"
#include "rule/writer.h"

/* In a shorter batch, slices find the records at fault soon enough. */
#define MIN_SCREENED_BATCH 200

typedef struct Screening
{
	const SinkPlan *plan;
	BatchItem **items;
	int count;
	int current;
} Screening;

/* Raises at the first item, from the current one on, that has a row which the table refuses. */
static void
screen_remaining(void *arg)
{
	Screening *screening = arg;
	MemoryContext context =
		AllocSetContextCreate(CurTransactionContext, "lww screen", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	Edit **keys = palloc(screening->count * sizeof(Edit *));
	Writer *writer;

	for (int i = 0; i < screening->count; i++)
		keys[i] = screening->items[i]->edits;
	writer = writer_open(screening->plan, NULL, keys, screening->count);
	for (; screening->current < screening->count; screening->current++)
	{
		for_each_edit (edit, screening->items[screening->current]->edits)
			if (!edit_deletes(edit))
				writer_check_row(writer, &(KeyState){&edit->row}, NULL);
		writer_next_key(writer);
	}
	writer_close(writer);
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
}

/* Adds the item's keys to the filter, and says whether any may have been in it. */
static bool
note_keys(const Layout *layout, bloom_filter *seen, const BatchItem *item)
{
	bool any_seen = false;

	for_each_edit (edit, layout->nkeys > 0 ? item->edits : NULL)
	{
		uint32 hash = key_hash(layout, &edit->row);

		any_seen |= !bloom_lacks_element(seen, (unsigned char *) &hash, sizeof(hash));
		bloom_add_element(seen, (unsigned char *) &hash, sizeof(hash));
	}
	return any_seen;
}

static bool
has_truncate(const BatchItem *item)
{
	for_each_edit (edit, item->edits)
		if (edit->action == ACTION_TRUNCATE)
			return true;
	return false;
}

/*
 * A suspect in the middle of the batch cuts it in two, so it goes to the front if it can.  The
 * records of one key must keep their order, so it can only if no record before it is about one of
 * its keys.
 */
static void
move_to_front(const Layout *layout, BatchItem **items, bool *is_suspect, int count)
{
	bloom_filter *seen = bloom_create(count, work_mem, 0);
	BatchItem **staying = palloc(count * sizeof(BatchItem *));
	bool *stays_suspect = palloc(count * sizeof(bool));
	bool any_truncate = false;
	int moved = 0;

	for (int i = 0; i < count; i++)
	{
		BatchItem *item = items[i];

		any_truncate |= has_truncate(item);
		if (!any_truncate && !note_keys(layout, seen, item) && is_suspect[i])
			items[moved++] = item;
		else
		{
			staying[i - moved] = item;
			stays_suspect[i - moved] = is_suspect[i];
		}
	}
	memset(is_suspect, true, moved);
	memcpy(is_suspect + moved, stays_suspect, count - moved);
	memcpy(items + moved, staying, (count - moved) * sizeof(BatchItem *));
	bloom_free(seen);
}

bool *
batch_screen(Batch *batch, BatchItem **items, int count)
{
	const SinkPlan *plan = batch->job->plan;
	Screening screening = {plan, items, count};
	bool *is_suspect = NULL;
	ErrorData *error;

	if (count < MIN_SCREENED_BATCH || batch->job->raises_if_bad ||
		!store_is_unobserved(plan->store, count) || plan->rule->writes_whole_rows == NULL ||
		!plan->rule->writes_whole_rows(plan))
		return NULL;
	while ((error = batch_attempt(batch, screen_remaining, &screening)) != NULL &&
		   screening.current < count)
	{
		if (is_suspect == NULL)
			is_suspect = palloc0(count * sizeof(bool));
		is_suspect[screening.current++] = true;
		FreeErrorData(error);
	}
	if (is_suspect != NULL)
		move_to_front(plan->layout, items, is_suspect, count);
	return is_suspect;
}
