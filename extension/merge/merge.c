/*
 * merge.c
 *		Applies Changes to a table by the rule.
 *
 * Where nothing can tell (see store.h) a batch is sorted by key, so that runs (see run.h) are
 * long and the index is read in order.  Elsewhere each change is a run of its own.  A change
 * that is about more than one key is never moved: the batch is cut there.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "merge/bounds.h"
#include "merge/merge.h"
#include "merge/run.h"

#define PREFETCH_DISTANCE 4
#define PREFETCHED_BYTES 384

/* Duplicates mostly come many at a time, and are then seen before anything is written. */
#define PROBES_BEFORE_BETTING 64

struct Merger
{
	const Layout *layout;
	Expression **combines;
	Statements *statements; /* NULL if the table is always written directly */
	bool is_routed;         /* they serve only for a change that stands alone */
};

typedef struct Arrival
{
	Change *change;
	Datum first_key; /* to hand, which saves the sort two cache misses a comparison */
	int position;
} Arrival;

static inline int
arrival_compare(const Arrival *a, const Arrival *b, const Layout *layout)
{
	int order =
		ApplySortComparator(a->first_key, false, b->first_key, false, &layout->keys[0].order);

	if (order == 0 && layout->nkeys > 1)
		order = key_compare(layout, a->change, b->change);
	if (order == 0 && layout->mode == MODE_SEQUENCE)
		order = version_compare(layout, a->change, b->change);
	return order != 0 ? order : a->position - b->position;
}

#define ST_SORT sort_arrivals
#define ST_ELEMENT_TYPE Arrival
#define ST_COMPARE(a, b, layout) arrival_compare(a, b, layout)
#define ST_COMPARE_ARG_TYPE const Layout
#define ST_SCOPE static
#define ST_CHECK_FOR_INTERRUPTS
#define ST_DEFINE
#include "lib/sort_template.h"

Merger *
merger_create(Relation table, const Layout *layout, Expression **combines)
{
	Merger *merger = palloc0(sizeof(Merger));

	merger->layout = layout;
	merger->combines = combines;
	if (table->rd_rel->relispartition ||
		!store_direct_can_serve(table, layout->key_index, layout->mode))
		merger->statements = store_sql_prepare(layout);
	merger->is_routed = store_routed_can_serve(table, layout);
	return merger;
}

bool
merger_is_direct(const Merger *merger)
{
	return merger->statements == NULL && merger->layout->mode != MODE_APPEND;
}

/* A lone change is never routed, so that a statement judges one whose key has no partition. */
static Store *
open_table(const Merger *merger, int nchanges)
{
	const Layout *layout = merger->layout;

	if (merger->statements == NULL)
		return store_direct_open(layout->relid, layout->key_index,
								 layout->mode == MODE_APPEND && layout->nkeys > 0 ? layout->keys
																				  : NULL);
	if (merger->is_routed && nchanges > 1)
		return store_routed_open(merger->layout);
	return store_sql_open(merger->statements);
}

static Merge
merge_begin(const Merger *merger, Bounds *bounds, int nchanges)
{
	const Layout *layout = merger->layout;
	Merge merge = {
		.layout = layout,
		.bounds = bounds,
		.table = open_table(merger, nchanges),
		.tombstones = layout->mode != MODE_APPEND ? tombstones_open(layout) : NULL,
		.combines = merger->combines,
		.expressions = CreateStandaloneExprContext(),
		.fills = palloc0(layout->ncolumns * sizeof(ExprState *)),
		.probes_left = -1,
		.stored = change_create(layout),
		.row = change_create(layout),
	};

	/* A statement fills the columns that it does not list by itself. */
	for (int i = 0; i < layout->ncolumns; i++)
		if (column_is_mapped(layout, i) || merge.table->check != NULL)
			merge.fills[i] = ExecInitExpr(layout->columns[i].fill, NULL);
	return merge;
}

static void
merge_end(Merge *merge)
{
	if (merge->tombstones != NULL)
		tombstones_close(merge->tombstones);
	merge->table->close(merge->table);
	FreeExprContext(merge->expressions, true);
}

/* Sorted changes lie all over the batch's memory, each with its values right behind it. */
static inline void
prefetch(const Change *change)
{
	for (int at = 0; at < PREFETCHED_BYTES; at += 64)
		__builtin_prefetch((const char *) change + at);
}

static void
merge_runs(Merge *merge, Change **changes, int count, bool by_key)
{
	for (int first = 0, end; first < count; first = end)
	{
		CHECK_FOR_INTERRUPTS();
		end = first;
		do
			prefetch(changes[Min(end + PREFETCH_DISTANCE, count - 1)]);
		while (++end < count && by_key &&
			   key_compare(merge->layout, changes[first], changes[end]) == 0);
		if (changes[first]->old_key != NULL)
			run_merge_arrival(merge, changes[first]);
		else
			run_merge(merge, changes + first, end - first);
		if (!by_key)
			tombstones_refresh(merge->tombstones);
		ResetExprContext(merge->expressions);
	}
}

static Change **
sorted_by_key(const Layout *layout, Change **changes, int count)
{
	Arrival *arrivals = palloc(count * sizeof(Arrival));
	Change **sorted = palloc(count * sizeof(Change *));

	for (int i = 0; i < count; i++)
		arrivals[i] = (Arrival){changes[i], changes[i]->values[layout->keys[0].column], i};
	sort_arrivals(arrivals, count, layout);
	for (int i = 0; i < count; i++)
		sorted[i] = arrivals[i].change;
	return sorted;
}

static void
merge_part(const Merger *merger, Bounds *bounds, Change **changes, int count)
{
	const Layout *layout = merger->layout;
	Merge merge = merge_begin(merger, bounds, count);
	bool by_key = layout->mode == MODE_APPEND ? layout->nkeys > 0 : merge.table->check != NULL;
	Change **sorted = by_key ? sorted_by_key(layout, changes, count) : NULL;
	MemoryContext outer;

	if (layout->mode == MODE_SEQUENCE)
		merge.scratch =
			AllocSetContextCreate(CurrentMemoryContext, "lww combine", ALLOCSET_DEFAULT_SIZES);
	else if (bounds->expects_new_keys && bounds->horizon == NULL && merger->statements == NULL)
		merge.probes_left = PROBES_BEFORE_BETTING;

	outer = MemoryContextSwitchTo(merge.expressions->ecxt_per_tuple_memory);
	if (layout->mode == MODE_APPEND)
		run_append(&merge, changes, sorted, count);
	else
		merge_runs(&merge, by_key ? sorted : changes, count, by_key);
	MemoryContextSwitchTo(outer);
	merge_end(&merge);
}

void
merge_screen(const Merger *merger, Change **changes, int count, int *current)
{
	Merge merge = merge_begin(merger, NULL, count);
	MemoryContext outer = MemoryContextSwitchTo(merge.expressions->ecxt_per_tuple_memory);

	for (; merge.table->check != NULL && *current < count; (*current)++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!changes[*current]->is_delete)
			run_check_row(&merge, &(KeyState){changes[*current]}, NULL);
		ResetExprContext(merge.expressions);
	}
	MemoryContextSwitchTo(outer);
	merge_end(&merge);
}

uint64
merge_clear_through(const Merger *merger, Bounds *bounds, const Change *version)
{
	Merge merge = merge_begin(merger, bounds, 1);
	uint64 deleted = run_clear_partial_rows(&merge, version);

	merge_end(&merge);
	return deleted + store_sql_delete_through(merger->layout, version);
}

static bool
is_above_floor(const Layout *layout, const Memo *memo, void *floor)
{
	return memo->partial != NULL || memo->tombstone == NULL ||
		   version_compare(layout, floor, memo->tombstone) < 0;
}

/* It deletes all at or below its version, in whichever partition, and keeps that out for good. */
static void
merge_truncate(const Merger *merger, Bounds *bounds, Change *truncate)
{
	truncate->outcome = OUTCOME_STALE;
	if (is_at_or_below(merger->layout, truncate, bounds->floor))
		return;
	truncate->outcome = OUTCOME_TRUNCATED;
	merge_clear_through(merger, bounds, truncate);
	bounds->floor = truncate;
	bounds_store_floor(merger->layout, truncate);
	tombstones_scan(merger->layout, GetLatestSnapshot(), is_above_floor, truncate);
}

static bool
stands_alone(const Change *change)
{
	return change->is_truncate || change->old_key != NULL;
}

void
merge_changes(const Merger *merger, Bounds *bounds, Change **changes, int count)
{
	for (int first = 0, end; first < count; first = end)
	{
		end = first + 1;
		while (!stands_alone(changes[first]) && end < count && !stands_alone(changes[end]))
			end++;
		if (changes[first]->is_truncate)
			merge_truncate(merger, bounds, changes[first]);
		else
			merge_part(merger, bounds, changes + first, end - first);
	}
}

Progress
merge_read_progress(const Merger *merger, const Change *key)
{
	Merge merge = merge_begin(merger, NULL, 1);
	Progress progress = run_read_progress(&merge, key);

	merge_end(&merge);
	return progress;
}

void
merge_set_queue(const Merger *merger, const Change *key, int64 queue)
{
	Merge merge = merge_begin(merger, NULL, 1);

	run_set_queue(&merge, key, queue);
	merge_end(&merge);
	if (queue != 0)
		bounds_note_partial(merger->layout, &(Bounds){0});
}

bool
merge_has_row(const Merger *merger, const Change *key)
{
	Merge merge = merge_begin(merger, NULL, 1);
	bool found =
		run_fetch_row(&merge, key) != NULL &&
		(merger->layout->mark < 0 || tombstones_fetch(merge.tombstones, key).tombstone == NULL);

	merge_end(&merge);
	return found;
}

bool
merge_forget(const Merger *merger, Change *key, bool block)
{
	Merge merge = merge_begin(merger, NULL, 1);
	Memo memo = {key};
	KeyState stored = {0};
	bool had_memo;

	while (stored.row = run_fetch_row(&merge, key),
		   !run_write_row(&merge, &stored, NULL, &(KeyState){0}))
		merge.table->refresh(merge.table);

	/* Only a statement can have fired a trigger. */
	if (stored.row != NULL && merger->statements != NULL && run_fetch_row(&merge, key) != NULL)
		ereport(ERROR, errcode(ERRCODE_TRIGGERED_ACTION_EXCEPTION),
				errmsg("a trigger on table \"%s\" keeps the row from being deleted",
					   get_rel_name(merger->layout->relid)),
				errhint("Disable the trigger while the key is forgotten."));

	had_memo = !memo_is_empty(tombstones_fetch(merge.tombstones, key));
	key->is_delete = true;
	memo_set_tombstone(&memo, block ? key : NULL);
	tombstones_replace(merge.tombstones, &memo);
	merge_end(&merge);
	return stored.row != NULL || had_memo;
}
