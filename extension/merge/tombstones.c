/*
 * tombstones.c
 *		Reads and writes a target's tombstone table, as Memos.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "merge/tombstones.h"

struct Tombstones
{
	const Layout *layout;
	Store *store;
	Change *fetched;
	bool found;

	/* A row of the tombstone table: the key, the version, and the columns of TombstoneColumn. */
	Datum *values;
	bool *nulls;
};

void
memo_set_tombstone(Memo *memo, const Change *tombstone)
{
	if (tombstone != memo->tombstone)
		memo->deleted_at = GetCurrentTransactionStartTimestamp();
	memo->tombstone = tombstone;
}

Tombstones *
tombstones_open(const Layout *layout)
{
	Tombstones *tombstones = palloc(sizeof(Tombstones));
	int natts = layout->nkeys + layout->nversions + TOMBSTONE_EXTRA_COLUMNS;

	*tombstones = (Tombstones){
		.layout = layout,
		.store = store_direct_open(layout->tombstones, layout->tombstones_index, NULL),
		.fetched = change_create(layout),
		.values = palloc(natts * sizeof(Datum)),
		.nulls = palloc(natts * sizeof(bool)),
	};
	return tombstones;
}

void
tombstones_refresh(Tombstones *tombstones)
{
	tombstones->store->refresh(tombstones->store);
}

void
tombstones_close(Tombstones *tombstones)
{
	tombstones->store->close(tombstones->store);
}

static void
fill_row(Tombstones *tombstones, const Memo *memo)
{
	const Layout *layout = tombstones->layout;
	const Change *change = memo->tombstone ? memo->tombstone : memo->key;
	int count = layout->nkeys + layout->nversions;
	Datum *values = tombstones->values;
	bool *nulls = tombstones->nulls;

	for (int i = 0; i < count; i++)
	{
		values[i] = change->values[layout_sort_column(layout, i)->column];
		nulls[i] = change->nulls[layout_sort_column(layout, i)->column] ||
				   (i >= layout->nkeys && memo->tombstone == NULL);
	}
	values[count + TOMBSTONE_DELETED_AT] = TimestampTzGetDatum(memo->deleted_at);
	nulls[count + TOMBSTONE_DELETED_AT] = memo->tombstone == NULL;
	values[count + TOMBSTONE_PARTIAL] = PointerGetDatum(memo->partial);
	nulls[count + TOMBSTONE_PARTIAL] = memo->partial == NULL;
	values[count + TOMBSTONE_MOVED] = PointerGetDatum(memo->moved);
	nulls[count + TOMBSTONE_MOVED] = memo->moved == NULL;
}

static Memo
read_row(const Layout *layout, const Datum *values, const bool *nulls, Change *change)
{
	int count = layout->nkeys + layout->nversions;

	change->is_delete = true;
	for (int i = 0; i < count; i++)
		change_set(change, layout_sort_column(layout, i)->column,
				   (NullableDatum){values[i], nulls[i]});
	values += count;
	nulls += count;
	return (Memo){
		.key = change,
		.tombstone = nulls[TOMBSTONE_DELETED_AT] ? NULL : change,
		.deleted_at =
			nulls[TOMBSTONE_DELETED_AT] ? 0 : DatumGetTimestampTz(values[TOMBSTONE_DELETED_AT]),
		.partial = nulls[TOMBSTONE_PARTIAL] ? NULL : DatumGetJsonbP(values[TOMBSTONE_PARTIAL]),
		.moved = nulls[TOMBSTONE_MOVED] ? NULL : DatumGetJsonbP(values[TOMBSTONE_MOVED]),
	};
}

Memo
tombstones_fetch(Tombstones *tombstones, const Change *key)
{
	Memo none = {key};

	fill_row(tombstones, &none);
	tombstones->found = tombstones->store->fetch(tombstones->store, tombstones->values,
												 tombstones->values, tombstones->nulls);
	return tombstones->found ? read_row(tombstones->layout, tombstones->values, tombstones->nulls,
										tombstones->fetched)
							 : none;
}

void
tombstones_replace(Tombstones *tombstones, const Memo *memo)
{
	Store *store = tombstones->store;
	bool is_wanted = !memo_is_empty(*memo);

	fill_row(tombstones, memo);
	if (!tombstones->found && is_wanted)
		store->insert(store, tombstones->values, tombstones->nulls);
	if (tombstones->found &&
		!(is_wanted ? store->update(store, tombstones->values, tombstones->nulls)
					: store->delete (store)))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("someone else is writing to table \"%s\"",
					   get_rel_name(tombstones->layout->tombstones)));
}

void
tombstones_scan(const Layout *layout, Snapshot snapshot, MemoVisitor visit, void *arg)
{
	Relation table = table_open(layout->tombstones, AccessShareLock);
	TupleTableSlot *slot = table_slot_create(table, NULL);
	Snapshot kept = RegisterSnapshot(snapshot);
	TableScanDesc scan = table_beginscan(table, kept, 0, NULL);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww tombstone", ALLOCSET_DEFAULT_SIZES);

	while (table_scan_getnextslot(scan, ForwardScanDirection, slot))
	{
		MemoryContext outer = MemoryContextSwitchTo(context);
		Memo memo;

		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(slot);
		memo = read_row(layout, slot->tts_values, slot->tts_isnull, change_create(layout));
		if (!visit(layout, &memo, arg))
			simple_table_tuple_delete(table, &slot->tts_tid, kept);
		MemoryContextSwitchTo(outer);
		MemoryContextReset(context);
	}
	MemoryContextDelete(context);
	table_endscan(scan);
	UnregisterSnapshot(kept);
	ExecDropSingleTupleTableSlot(slot);
	table_close(table, NoLock);
}
