/*
 * compare.c
 *		Compares a table with the edits that should have made it, writing nothing.
 *
 * A key is wrong if its greatest edit, applied now, would change its row.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "rule/upsert/by_column.h"
#include "rule/upsert/compare.h"
#include "rule/upsert/whole_row.h"
#include "store/whole_table.h"

typedef enum Origin
{
	FROM_UPSERT,
	FROM_DELETE,
	FROM_ROW,
	FROM_TOMBSTONE,
} Origin;

/* A sorted tuple is the table's columns, then its Origin, the flags of its columns, and its number.
 */
typedef struct Sorted
{
	Comparison comparison;
	const Layout *layout;
	bool by_column; /* the edits may be patches */
	Tuplesortstate *sort;
	TupleTableSlot *slot;
	int64 count; /* numbers the tuples, since the order within a partition counts in a tie */
} Sorted;

/* All that is known about one key. */
typedef struct KeyGroup
{
	const Row *key;
	KeyState stored;
	KeyState read;
	PatchState patches; /* in place of "read", where the rule goes by column */
} KeyGroup;

static void
put(Sorted *sorted, const Row *row, Origin origin)
{
	TupleTableSlot *slot = ExecClearTuple(sorted->slot);
	int count = sorted->layout->ncolumns;

	memcpy(slot->tts_values, row->values, count * sizeof(Datum));
	memcpy(slot->tts_isnull, row->nulls, count * sizeof(bool));
	slot->tts_values[count] = Int32GetDatum(origin);
	slot->tts_values[count + 1] =
		PointerGetDatum(bytes_to_bytea((Bytes){(char *) row->omitted, 2 * count}));
	slot->tts_values[count + 2] = Int64GetDatum(sorted->count++);
	memset(slot->tts_isnull + count, false, 3);
	tuplesort_puttupleslot(sorted->sort, ExecStoreVirtualTuple(slot));
}

/* The result is good until the next call. */
static bool
take(Sorted *sorted, Edit *edit, Origin *origin)
{
	TupleTableSlot *slot = sorted->slot;
	int count = sorted->layout->ncolumns;

	if (!tuplesort_gettupleslot(sorted->sort, true, false, slot, NULL))
		return false;
	slot_getallattrs(slot);
	*origin = DatumGetInt32(slot->tts_values[count]);
	*edit = (Edit){
		.action = *origin == FROM_DELETE ? ACTION_DELETE : ACTION_UPSERT,
		.row.values = slot->tts_values,
		.row.nulls = slot->tts_isnull,
		.row.omitted = (bool *) VARDATA_ANY(DatumGetPointer(slot->tts_values[count + 1])),
	};
	edit->row.unwritten = edit->row.omitted + count;
	return true;
}

/* What a change of key takes from the old key is not in its record, so it cannot be compared. */
static const Row *
with_moved_columns_omitted(const Layout *layout, const Row *record)
{
	Row *copy = row_copy(layout, record);

	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (layout->columns[i].role == ROLE_SHARED)
			continue;
		copy->omitted[i] |= copy->unwritten[i];
		copy->unwritten[i] = false;
	}
	return copy;
}

static void
add_edit(Comparison *comparison, const Layout *layout, const Edit *edit)
{
	Sorted *sorted = (Sorted *) comparison;
	const Row *row =
		edit->old_key != NULL ? with_moved_columns_omitted(layout, &edit->row) : &edit->row;

	/* A truncate is in the floor already. */
	if (edit->action != ACTION_TRUNCATE)
		put(sorted, row, edit_deletes(edit) ? FROM_DELETE : FROM_UPSERT);
}

static void
add_row(const Row *row, void *sorted)
{
	put(sorted, row, FROM_ROW);
}

static bool
add_tombstone(const Layout *layout, const Aside *aside, void *sorted)
{
	if (aside->tombstone != NULL)
		put(sorted, aside->tombstone, FROM_TOMBSTONE);
	return true;
}

/* The edit is good only until the next is taken, so it is copied if it takes the lead. */
static void
add_to_group(const Sorted *sorted, const Bounds *bounds, KeyGroup *group, Edit *edit, Origin origin)
{
	const Layout *layout = sorted->layout;
	KeyState trial = group->read;

	if (origin == FROM_ROW)
		group->stored.row = row_copy(layout, &edit->row);
	else if (origin == FROM_TOMBSTONE)
		group->stored.tombstone = row_copy(layout, &edit->row);
	else if (sorted->by_column)
		by_column_fold(layout, &(Bounds){bounds->floor}, &group->patches, edit_copy(layout, edit));
	else
	{
		whole_row_fold(layout, &(Bounds){0}, &trial, edit);
		if (trial.row != group->read.row || trial.tombstone != group->read.tombstone)
			whole_row_fold(layout, &(Bounds){0}, &group->read, edit_copy(layout, edit));
	}
}

/* It shares the row's values. */
static Edit *
edit_of(const Row *row, Action action)
{
	Edit *edit = palloc(sizeof(Edit));

	*edit = (Edit){*row, action};
	return edit;
}

/* A column without a write may have had one in a record that is gone, so it is not compared. */
static KeyState
patches_as_state(const Layout *layout, PatchState *patches, const Row *tombstone)
{
	Row *row;

	/* The record of a delete may be gone too, and yet it has cleared what is below it. */
	if (tombstone != NULL && !is_erasure(layout, tombstone) && patches->patched.row != NULL &&
		version_compare(layout, tombstone, patches->patched.row) < 0)
		by_column_fold(layout, &(Bounds){0}, patches, edit_of(tombstone, ACTION_DELETE));

	row = patched_is_complete(layout, &patches->patched) ? patches->patched.row : NULL;
	for (int i = 0; row != NULL && i < layout->ntracked; i++)
		row->omitted[layout->tracked[i]] |= patches->patched.versions[layout->tracked[i]] == NULL;
	return (KeyState){row, patches->tombstone};
}

/* Where the records do not tell a column's value, any will do. */
static void
omit_unknown_columns(const Layout *layout, KeyGroup *group)
{
	if (group->stored.row != NULL && group->read.row != NULL)
		memcpy(group->stored.row->omitted, group->read.row->omitted,
			   layout->ncolumns * sizeof(bool));
}

/* Places have done their work in choosing among the records.  The rows are compared without them.
 */
static void
omit_places(const Layout *layout, KeyState *state)
{
	if (layout->place >= 0 && state->row != NULL)
		state->row->nulls[layout->place] = true;
}

static bool
is_flagged(const Layout *layout, const Row *row)
{
	return !row->nulls[layout->soft_delete] &&
		   (layout_attribute(layout, layout->soft_delete)->atttypid != BOOLOID ||
			DatumGetBool(row->values[layout->soft_delete]));
}

static const char *
find_problem(const Layout *layout, const Bounds *bounds, const KeyGroup *group)
{
	const Row *row = group->stored.row;
	bool is_soft = layout->soft_delete >= 0;
	KeyState state = {.row = row,
					  .tombstone = row == NULL || is_soft ? group->stored.tombstone : NULL};
	Outcome outcome = OUTCOME_DUPLICATE;

	if (group->read.row == NULL && group->read.tombstone == NULL)
		return row != NULL ? "unverifiable" : NULL;
	if (group->read.tombstone != NULL)
		whole_row_fold(layout, bounds, &state, edit_of(group->read.tombstone, ACTION_DELETE));
	if (group->read.row != NULL)
		outcome = whole_row_fold(layout, bounds, &state, edit_of(group->read.row, ACTION_UPSERT));

	if (row == NULL)
		return state.row != NULL || outcome == OUTCOME_PARKED ? "missing" : NULL;
	if (state.row == NULL || (is_soft && state.tombstone != NULL && !is_flagged(layout, row)))
		return "extra";
	if (is_soft && state.tombstone == NULL && is_flagged(layout, row))
		return "missing";
	return state.row != row || outcome == OUTCOME_TIE_LOST ? "different" : NULL;
}

static void
finish(Comparison *comparison, ProblemReporter report, void *arg)
{
	Sorted *sorted = (Sorted *) comparison;
	const Layout *layout = sorted->layout;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww key", ALLOCSET_DEFAULT_SIZES);
	Bounds bounds = bounds_load(layout);
	MemoryContext outer;
	Edit edit;
	Origin origin;
	bool more;

	table_visit_rows(layout, add_row, sorted);
	aside_scan(layout, GetActiveSnapshot(), add_tombstone, sorted);
	tuplesort_performsort(sorted->sort);

	outer = MemoryContextSwitchTo(context);
	for (more = take(sorted, &edit, &origin); more; MemoryContextReset(context))
	{
		KeyGroup group = {.key = row_copy(layout, &edit.row),
						  .patches.patched = patched_create(layout, NULL)};
		const char *problem;

		do
		{
			CHECK_FOR_INTERRUPTS();
			add_to_group(sorted, &bounds, &group, &edit, origin);
		} while ((more = take(sorted, &edit, &origin)) &&
				 key_compare(layout, &edit.row, group.key) == 0);
		if (sorted->by_column)
			group.read = patches_as_state(layout, &group.patches, group.stored.tombstone);
		omit_unknown_columns(layout, &group);
		omit_places(layout, &group.stored);
		omit_places(layout, &group.read);
		if ((problem = find_problem(layout, &bounds, &group)) != NULL)
			report(layout, group.key, problem, arg);
	}
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	ExecDropSingleTupleTableSlot(sorted->slot);
	tuplesort_end(sorted->sort);
}

Comparison *
comparison_begin(const SinkPlan *plan)
{
	const Layout *layout = plan->layout;
	Sorted *sorted = palloc(sizeof(Sorted));
	TupleDesc desc = CreateTemplateTupleDesc(layout->ncolumns + 3);
	AttrNumber attnos[INDEX_MAX_KEYS + 1];
	Oid operators[INDEX_MAX_KEYS + 1];
	Oid collations[INDEX_MAX_KEYS + 1];
	bool nulls_first[INDEX_MAX_KEYS + 1] = {0};

	for (int i = 1; i <= layout->ncolumns; i++)
		TupleDescCopyEntry(desc, i, layout->desc, i);
	TupleDescInitEntry(desc, layout->ncolumns + 1, NULL, INT4OID, -1, 0);
	TupleDescInitEntry(desc, layout->ncolumns + 2, NULL, BYTEAOID, -1, 0);
	TupleDescInitEntry(desc, layout->ncolumns + 3, NULL, INT8OID, -1, 0);
	for (int i = 0; i < layout->nkeys; i++)
	{
		attnos[i] = layout->keys[i].column + 1;
		operators[i] = lookup_type_cache(layout->keys[i].type, TYPECACHE_LT_OPR)->lt_opr;
		collations[i] = layout->keys[i].collation;
	}
	attnos[layout->nkeys] = layout->ncolumns + 3;
	operators[layout->nkeys] = Int8LessOperator;
	collations[layout->nkeys] = InvalidOid;
	*sorted = (Sorted){
		.comparison = {add_edit, finish},
		.by_column = plan->meets_patches,
		.layout = layout,
		.sort = tuplesort_begin_heap(desc, layout->nkeys + 1, attnos, operators, collations,
									 nulls_first, maintenance_work_mem, NULL, TUPLESORT_NONE),
		.slot = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple),
	};
	return &sorted->comparison;
}
