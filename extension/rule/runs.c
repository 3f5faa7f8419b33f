/*
 * runs.c
 *		Hands a rule its edits a run at a time.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "rule/runs.h"
#include "store/partitioned.h"

#define PREFETCH_DISTANCE 4
#define PREFETCHED_BYTES 384

typedef struct SortItem
{
	Edit *edit;
	Datum first_key; /* copied here, which saves the sort two cache misses a comparison */
	int arrival;
} SortItem;

typedef struct Sorting
{
	const Layout *layout;
	RunOrder order;
} Sorting;

static inline int
sort_item_compare(const SortItem *a, const SortItem *b, const Sorting *sorting)
{
	const Layout *layout = sorting->layout;
	int order =
		ApplySortComparator(a->first_key, false, b->first_key, false, &layout->keys[0].order);

	if (order == 0 && layout->nkeys > 1)
		order = key_compare(layout, &a->edit->row, &b->edit->row);
	if (order == 0 && sorting->order == RUN_BY_VERSION)
		order = version_compare(layout, &a->edit->row, &b->edit->row);
	return order != 0 ? order : a->arrival - b->arrival;
}

#define ST_SORT sort_items
#define ST_ELEMENT_TYPE SortItem
#define ST_COMPARE(a, b, sorting) sort_item_compare(a, b, sorting)
#define ST_COMPARE_ARG_TYPE const Sorting
#define ST_SCOPE static
#define ST_CHECK_FOR_INTERRUPTS
#define ST_DEFINE
#include "lib/sort_template.h"

Edit **
edits_sort_by_key(const Layout *layout, Edit **edits, int count, RunOrder order)
{
	SortItem *items = palloc(count * sizeof(SortItem));
	Edit **sorted = palloc(count * sizeof(Edit *));

	for (int i = 0; i < count; i++)
		items[i] = (SortItem){edits[i], edits[i]->row.values[layout->keys[0].column], i};
	sort_items(items, count, &(Sorting){layout, order});
	for (int i = 0; i < count; i++)
		sorted[i] = items[i].edit;
	pfree(items);
	return sorted;
}

bool
run_has_delete(Run run)
{
	for (int i = 0; i < run.count; i++)
		if (edit_deletes(run.edits[i]))
			return true;
	return false;
}

static bool
run_has_buffered(Run run)
{
	for (int i = 0; i < run.count; i++)
		if (run.edits[i]->outcome == OUTCOME_BUFFERED)
			return true;
	return false;
}

/* Buckets keep other sinks away, but not a user's own UPDATE.  After one, we look again. */
void
run_write(Writer *writer, Run run, RunWriter write, void *arg)
{
	while (!write(writer, run, arg))
	{
		CHECK_FOR_INTERRUPTS();
		writer->table->refresh(writer->table);
	}
	if (writer->table->suppressed)
		run.edits[0]->outcome = OUTCOME_SKIPPED;

	/* What an edit lacks may be in a detached partition, so it waits for that and not aside. */
	if (run_has_buffered(run))
		partitioned_check_key(writer->layout, &run.edits[0]->row);
}

/* Sorted edits lie all over the batch's memory, each with its values right behind it. */
static inline void
prefetch(const Edit *edit)
{
	for (int at = 0; at < PREFETCHED_BYTES; at += 64)
		__builtin_prefetch((const char *) edit + at);
}

void
runs_write(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count, RunOrder order,
		   RunWriter write, void *arg)
{
	bool by_key = store_is_unobserved(plan->store, count);
	Writer *writer;

	if (by_key)
		edits = edits_sort_by_key(plan->layout, edits, count, order);
	writer = writer_open(plan, bounds, edits, count);
	for (int first = 0, end; first < count; first = end)
	{
		end = first;
		do
			prefetch(edits[Min(end + PREFETCH_DISTANCE, count - 1)]);
		while (++end < count && by_key &&
			   key_compare(plan->layout, &edits[first]->row, &edits[end]->row) == 0);
		run_write(writer, (Run){edits + first, end - first, first}, write, arg);

		/* The key may come again. */
		if (!by_key && writer->aside != NULL)
			aside_refresh(writer->aside);
		writer_next_key(writer);
	}
	writer_close(writer);
}
