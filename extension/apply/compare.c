/*
 * compare.c
 *		Compares a table with the records that should have made it, writing nothing.
 *
 * A key is wrong if its greatest record, applied now, would change its row.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "apply/compare.h"
#include "merge/bounds.h"
#include "merge/patch.h"
#include "merge/tombstones.h"

typedef enum Origin
{
	FROM_UPSERT,
	FROM_DELETE,
	FROM_ROW,
	FROM_TOMBSTONE,
} Origin;

/* A sorted tuple is the table's columns, then its Origin, then the flags of its columns. */
struct Comparison
{
	const Layout *layout;
	Tuplesortstate *sort;
	TupleTableSlot *slot;
};

/* All that is known about one key. */
typedef struct Group
{
	const Change *key;
	KeyState stored;
	KeyState read;
	PatchState patches; /* in place of "read", where the rule goes by column */
} Group;

Comparison *
comparison_begin(const Layout *layout)
{
	Comparison *comparison = palloc(sizeof(Comparison));
	TupleDesc desc = CreateTemplateTupleDesc(layout->ncolumns + 2);
	AttrNumber attnos[INDEX_MAX_KEYS];
	Oid operators[INDEX_MAX_KEYS];
	Oid collations[INDEX_MAX_KEYS];
	bool nulls_first[INDEX_MAX_KEYS] = {0};

	for (int i = 1; i <= layout->ncolumns; i++)
		TupleDescCopyEntry(desc, i, layout->desc, i);
	TupleDescInitEntry(desc, layout->ncolumns + 1, NULL, INT4OID, -1, 0);
	TupleDescInitEntry(desc, layout->ncolumns + 2, NULL, BYTEAOID, -1, 0);
	for (int i = 0; i < layout->nkeys; i++)
	{
		attnos[i] = layout->keys[i].column + 1;
		operators[i] = lookup_type_cache(layout->keys[i].type, TYPECACHE_LT_OPR)->lt_opr;
		collations[i] = layout->keys[i].collation;
	}
	*comparison = (Comparison){
		.layout = layout,
		.sort = tuplesort_begin_heap(desc, layout->nkeys, attnos, operators, collations,
									 nulls_first, maintenance_work_mem, NULL, TUPLESORT_NONE),
		.slot = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple),
	};
	return comparison;
}

static void
put(Comparison *comparison, const Change *change, Origin origin)
{
	TupleTableSlot *slot = ExecClearTuple(comparison->slot);
	int count = comparison->layout->ncolumns;

	memcpy(slot->tts_values, change->values, count * sizeof(Datum));
	memcpy(slot->tts_isnull, change->nulls, count * sizeof(bool));
	slot->tts_values[count] = Int32GetDatum(origin);
	slot->tts_values[count + 1] =
		PointerGetDatum(bytes_to_bytea((Bytes){(char *) change->omitted, 2 * count}));
	slot->tts_isnull[count] = slot->tts_isnull[count + 1] = false;
	tuplesort_puttupleslot(comparison->sort, ExecStoreVirtualTuple(slot));
}

/* The result is good until the next call. */
static bool
take(Comparison *comparison, Change *change, Origin *origin)
{
	TupleTableSlot *slot = comparison->slot;
	int count = comparison->layout->ncolumns;

	if (!tuplesort_gettupleslot(comparison->sort, true, false, slot, NULL))
		return false;
	slot_getallattrs(slot);
	*origin = DatumGetInt32(slot->tts_values[count]);
	*change = (Change){
		.is_delete = *origin == FROM_DELETE || *origin == FROM_TOMBSTONE,
		.values = slot->tts_values,
		.nulls = slot->tts_isnull,
		.omitted = (bool *) VARDATA_ANY(DatumGetPointer(slot->tts_values[count + 1])),
	};
	change->unwritten = change->omitted + count;
	return true;
}

/* What a key update takes from the old key is not in its record: it is written, but unknown. */
static const Change *
with_moved_columns_omitted(const Layout *layout, const Change *record)
{
	Change *copy = change_copy(layout, record);

	for (int i = 0; i < layout->ncolumns; i++)
	{
		copy->omitted[i] |= copy->unwritten[i];
		copy->unwritten[i] = false;
	}
	return copy;
}

void
comparison_add(Comparison *comparison, const Change *record)
{
	if (record->old_key != NULL)
		record = with_moved_columns_omitted(comparison->layout, record);

	/* A truncate is in the floor already. */
	if (!record->is_truncate)
		put(comparison, record, record->is_delete ? FROM_DELETE : FROM_UPSERT);
}

static void
add_row(const Change *row, void *comparison)
{
	put(comparison, row, FROM_ROW);
}

static bool
add_tombstone(const Layout *layout, const Memo *memo, void *comparison)
{
	if (memo->tombstone != NULL)
		put(comparison, memo->tombstone, FROM_TOMBSTONE);
	return true;
}

/* Only a record that takes the lead is copied. */
static void
add_to_group(const Layout *layout, const Bounds *bounds, Group *group, const Change *change,
			 Origin origin)
{
	KeyState trial = group->read;

	if (origin == FROM_ROW)
		group->stored.row = change_copy(layout, change);
	else if (origin == FROM_TOMBSTONE)
		group->stored.tombstone = change_copy(layout, change);
	else if (layout->by_column)
		patch_apply(layout, &(Bounds){bounds->floor}, &group->patches, change_copy(layout, change));
	else
	{
		rule_apply(layout, &(Bounds){0}, &trial, change);
		if (trial.row == change || trial.tombstone == change)
			rule_apply(layout, &(Bounds){0}, &group->read, change_copy(layout, change));
	}
}

/* A column without a write may have had one in a record that is gone, so it is not compared. */
static KeyState
patches_as_records(const Layout *layout, PatchState *patches, const Change *tombstone)
{
	Change *row;

	/* The record of a delete may be gone too, and yet it has cleared what is below it. */
	if (tombstone != NULL && !is_erasure(layout, tombstone) && patches->merged.row != NULL &&
		version_compare(layout, tombstone, patches->merged.row) < 0)
		patch_apply(layout, &(Bounds){0}, patches, change_copy(layout, tombstone));

	row = merged_is_complete(layout, &patches->merged) ? patches->merged.row : NULL;
	for (int i = 0; row != NULL && i < layout->nmapped; i++)
		row->omitted[layout->mapped[i]] |= patches->merged.versions[layout->mapped[i]] == NULL;
	return (KeyState){row, patches->tombstone};
}

static bool
is_marked(const Layout *layout, const Change *row)
{
	return !row->nulls[layout->mark] &&
		   (layout_attribute(layout, layout->mark)->atttypid != BOOLOID ||
			DatumGetBool(row->values[layout->mark]));
}

static const char *
find_problem(const Layout *layout, const Bounds *bounds, const Group *group)
{
	const Change *row = group->stored.row;
	bool is_soft = layout->mark >= 0;
	KeyState state = {.row = row,
					  .tombstone = row == NULL || is_soft ? group->stored.tombstone : NULL};
	Outcome outcome = OUTCOME_DUPLICATE;

	if (group->read.row == NULL && group->read.tombstone == NULL)
		return row != NULL ? "unverifiable" : NULL;
	if (group->read.tombstone != NULL)
		rule_apply(layout, bounds, &state, group->read.tombstone);
	if (group->read.row != NULL)
		outcome = rule_apply(layout, bounds, &state, group->read.row);

	if (row == NULL)
		return state.row != NULL || outcome == OUTCOME_PARKED ? "missing" : NULL;
	if (state.row == NULL || (is_soft && state.tombstone != NULL && !is_marked(layout, row)))
		return "extra";
	if (is_soft && state.tombstone == NULL && is_marked(layout, row))
		return "missing";
	return state.row != row || outcome == OUTCOME_TIE_LOST ? "different" : NULL;
}

void
comparison_finish(Comparison *comparison, ProblemReporter report, void *arg)
{
	const Layout *layout = comparison->layout;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww key", ALLOCSET_DEFAULT_SIZES);
	Bounds bounds = bounds_load(layout);
	MemoryContext outer;
	Change change;
	Origin origin;
	bool more;

	store_sql_scan(layout, add_row, comparison);
	tombstones_scan(layout, GetActiveSnapshot(), add_tombstone, comparison);
	tuplesort_performsort(comparison->sort);

	outer = MemoryContextSwitchTo(context);
	for (more = take(comparison, &change, &origin); more; MemoryContextReset(context))
	{
		Group group = {.key = change_copy(layout, &change),
					   .patches.merged = merged_create(layout, NULL)};
		const char *problem;

		do
		{
			CHECK_FOR_INTERRUPTS();
			add_to_group(layout, &bounds, &group, &change, origin);
		} while ((more = take(comparison, &change, &origin)) &&
				 key_compare(layout, &change, group.key) == 0);
		if (layout->by_column)
			group.read = patches_as_records(layout, &group.patches, group.stored.tombstone);
		if ((problem = find_problem(layout, &bounds, &group)) != NULL)
			report(layout, group.key, problem, arg);
	}
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	ExecDropSingleTupleTableSlot(comparison->slot);
	tuplesort_end(comparison->sort);
}
