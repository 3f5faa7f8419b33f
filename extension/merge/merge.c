/*
 * merge.c
 *		Applies Changes to a table by the rule.
 *
 * The unit of work is a run: changes to one key, in the order they came.  What is stored for
 * the key is read once, the rule folds the run into it in memory, and the difference is
 * written.  Where nothing can tell (see store.h) a batch is sorted by key, so that runs are
 * long and the index is read in order.  Elsewhere each change is a run of its own.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "merge/merge.h"
#include "merge/store.h"
#include "merge/tombstones.h"

struct Merger
{
	const Layout *layout;
	Statements *statements; /* NULL if the table is written directly */
};

/* One call of merge_changes. */
typedef struct Merge
{
	const Layout *layout;
	const Bounds *bounds;
	Store *table;
	Tombstones *tombstones;
	ExprContext *expressions; /* its per-tuple memory is reset for each run */
	ExprState **fills;
	Change *stored;
	Change *row; /* the whole row that is to be written */
} Merge;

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
merger_create(Relation table, const Layout *layout)
{
	Merger *merger = palloc0(sizeof(Merger));

	merger->layout = layout;
	if (!store_direct_can_serve(table, layout))
		merger->statements = store_sql_prepare(layout);
	return merger;
}

bool
merger_is_direct(const Merger *merger)
{
	return merger->statements == NULL;
}

/* The time of a soft delete is when the row was first marked. */
static NullableDatum
mark_for(const Layout *layout, const Change *old, bool is_deleted)
{
	if (layout_attribute(layout, layout->mark)->atttypid == BOOLOID)
		return (NullableDatum){BoolGetDatum(is_deleted), false};
	if (is_deleted && old != NULL && !old->nulls[layout->mark])
		return (NullableDatum){old->values[layout->mark], false};
	return (NullableDatum){TimestampTzGetDatum(GetCurrentTransactionStartTimestamp()), !is_deleted};
}

/* Adds what the record does not supply: from the old row if there is one, else by default. */
static void
complete_row(Merge *merge, const KeyState *state, const Change *old)
{
	const Layout *layout = merge->layout;
	const Change *change = state->row;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		const Change *from = column_is_mapped(layout, i) && !change->omitted[i] ? change : old;
		NullableDatum datum = layout->columns[i].constant;

		if (from != NULL)
			datum = (NullableDatum){from->values[i], from->nulls[i]};
		else if (merge->fills[i] != NULL)
			datum.value = ExecEvalExpr(merge->fills[i], merge->expressions, &datum.isnull);
		change_set(merge->row, i, datum);
	}
	if (layout->mark >= 0)
		change_set(merge->row, layout->mark, mark_for(layout, old, state->tombstone != NULL));
}

/*
 * Folds the run into the state.  A row that a later change replaces is never written, but the
 * table must still accept it, as it would one by one.  Returns the stored row if it lasts
 * through the run, in whatever form, and NULL if there was none or a delete ended it.
 */
static const Change *
fold_run(Merge *merge, KeyState *state, const Arrival *run, int count)
{
	const Change *stored = state->row;
	const Change *lasting = stored;

	for (int i = 0; i < count; i++)
	{
		KeyState before = *state;

		run[i].change->outcome = rule_apply(merge->layout, merge->bounds, state, run[i].change);
		if (before.row != state->row && before.row != stored && before.row != NULL)
		{
			complete_row(merge, &before, lasting);
			merge->table->check(merge->table, merge->row->values, merge->row->nulls);
		}
		if (state->row == NULL)
			lasting = NULL;
	}
	return lasting;
}

static bool
write_row(Merge *merge, const KeyState *stored, const Change *lasting, const KeyState *wanted)
{
	Store *table = merge->table;

	if (wanted->row == stored->row &&
		(merge->layout->mark < 0 || (wanted->tombstone == NULL) == (stored->tombstone == NULL)))
		return true;
	if (stored->row != NULL && lasting == NULL && !table->delete (table))
		return false;
	if (wanted->row == NULL)
		return true;
	complete_row(merge, wanted, lasting);
	if (lasting != NULL)
		return table->update(table, merge->row->values, merge->row->nulls);
	table->insert(table, merge->row->values, merge->row->nulls);
	return true;
}

static KeyState
fetch_state(Merge *merge, const Arrival *run, int count)
{
	KeyState state = {0};
	bool needs_tombstone = true;

	/* A row with a version is above any tombstone, so that matters only if it is to be raised. */
	if (merge->table->fetch(merge->table, run->change->values, merge->stored->values,
							merge->stored->nulls))
	{
		state.row = merge->stored;
		needs_tombstone = !has_version(merge->layout, state.row) || merge->layout->mark >= 0;
		for (int i = 0; i < count; i++)
			needs_tombstone |= run[i].change->is_delete;
	}
	if (needs_tombstone)
		state.tombstone = tombstones_fetch(merge->tombstones, run->change);
	return state;
}

/* Buckets keep other sinks away, but not a user's own UPDATE; after one, we look again. */
static void
merge_run(Merge *merge, const Arrival *run, int count)
{
	for (;;)
	{
		KeyState stored = fetch_state(merge, run, count);
		KeyState wanted = stored;
		const Change *lasting = fold_run(merge, &wanted, run, count);

		if (write_row(merge, &stored, lasting, &wanted))
		{
			if (merge->table->suppressed)
				run->change->outcome = OUTCOME_SKIPPED;
			else if (wanted.tombstone != stored.tombstone)
				tombstones_replace(merge->tombstones, wanted.tombstone);
			return;
		}
		CHECK_FOR_INTERRUPTS();
		merge->table->refresh(merge->table);
	}
}

static Merge
merge_begin(const Merger *merger, const Bounds *bounds)
{
	const Layout *layout = merger->layout;
	Merge merge = {
		.layout = layout,
		.bounds = bounds,
		.table = merger->statements ? store_sql_open(merger->statements)
									: store_direct_open(layout->relid, layout->key_index),
		.tombstones = tombstones_open(layout),
		.expressions = CreateStandaloneExprContext(),
		.fills = palloc0(layout->ncolumns * sizeof(ExprState *)),
		.stored = change_create(layout),
		.row = change_create(layout),
	};

	/* A statement fills the columns that it does not list by itself. */
	for (int i = 0; i < layout->ncolumns; i++)
		if (column_is_mapped(layout, i) || merger->statements == NULL)
			merge.fills[i] = ExecInitExpr(layout->columns[i].fill, NULL);
	return merge;
}

static void
merge_end(Merge *merge)
{
	tombstones_close(merge->tombstones);
	merge->table->close(merge->table);
	FreeExprContext(merge->expressions, true);
}

void
merge_changes(const Merger *merger, const Bounds *bounds, Change **changes, int count)
{
	const Layout *layout = merger->layout;
	bool by_key = merger_is_direct(merger);
	Arrival *arrivals = palloc(count * sizeof(Arrival));
	Merge merge = merge_begin(merger, bounds);
	MemoryContext outer;

	for (int i = 0; i < count; i++)
		arrivals[i] = (Arrival){changes[i], changes[i]->values[layout->keys[0].column], i};
	if (by_key)
		sort_arrivals(arrivals, count, layout);

	outer = MemoryContextSwitchTo(merge.expressions->ecxt_per_tuple_memory);
	for (int first = 0, end; first < count; first = end)
	{
		CHECK_FOR_INTERRUPTS();
		end = first + 1;
		while (by_key && end < count &&
			   key_compare(layout, arrivals[first].change, arrivals[end].change) == 0)
			end++;
		merge_run(&merge, arrivals + first, end - first);
		if (!by_key)
			tombstones_refresh(merge.tombstones);
		ResetExprContext(merge.expressions);
	}
	MemoryContextSwitchTo(outer);
	merge_end(&merge);
}

bool
merge_forget(const Merger *merger, Change *key, bool block)
{
	Merge merge = merge_begin(merger, NULL);
	KeyState stored;

	key->is_delete = true;
	while (stored = fetch_state(&merge, &(Arrival){key}, 1),
		   !write_row(&merge, &stored, NULL, &(KeyState){0}))
		merge.table->refresh(merge.table);

	/* Only a statement can have fired a trigger. */
	if (stored.row != NULL && merger->statements != NULL &&
		merge.table->fetch(merge.table, key->values, merge.stored->values, merge.stored->nulls))
		ereport(ERROR, errcode(ERRCODE_TRIGGERED_ACTION_EXCEPTION),
				errmsg("a trigger on table \"%s\" keeps the row from being deleted",
					   get_rel_name(merger->layout->relid)),
				errhint("Disable the trigger while the key is forgotten."));
	if (block || stored.tombstone != NULL)
		tombstones_replace(merge.tombstones, block ? key : NULL);
	merge_end(&merge);
	return stored.row != NULL || stored.tombstone != NULL;
}
