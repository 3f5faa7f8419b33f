/*
 * tombstones.c
 *		Reads and writes a target's tombstones, as Changes.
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

	/* A row of the tombstone table: the key, the version and the time. */
	Datum *values;
	bool *nulls;
};

Tombstones *
tombstones_open(const Layout *layout)
{
	Tombstones *tombstones = palloc(sizeof(Tombstones));
	int natts = layout->nkeys + layout->nversions + 1;

	*tombstones = (Tombstones){
		.layout = layout,
		.store = store_direct_open(layout->tombstones, InvalidOid),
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
fill_row(Tombstones *tombstones, const Change *change)
{
	const Layout *layout = tombstones->layout;
	int count = layout->nkeys + layout->nversions;

	for (int i = 0; i < count; i++)
	{
		tombstones->values[i] = change->values[layout_sort_column(layout, i)->column];
		tombstones->nulls[i] = change->nulls[layout_sort_column(layout, i)->column];
	}
	tombstones->values[count] = TimestampTzGetDatum(GetCurrentTransactionStartTimestamp());
	tombstones->nulls[count] = false;
}

static Change *
read_row(const Layout *layout, const Datum *values, const bool *nulls, Change *tombstone)
{
	tombstone->is_delete = true;
	for (int i = 0; i < layout->nkeys + layout->nversions; i++)
		change_set(tombstone, layout_sort_column(layout, i)->column,
				   (NullableDatum){values[i], nulls[i]});
	return tombstone;
}

const Change *
tombstones_fetch(Tombstones *tombstones, const Change *key)
{
	fill_row(tombstones, key);
	tombstones->found = tombstones->store->fetch(tombstones->store, tombstones->values,
												 tombstones->values, tombstones->nulls);
	if (!tombstones->found)
		return NULL;
	return read_row(tombstones->layout, tombstones->values, tombstones->nulls, tombstones->fetched);
}

void
tombstones_replace(Tombstones *tombstones, const Change *delete)
{
	Store *store = tombstones->store;

	if (delete != NULL)
		fill_row(tombstones, delete);
	if (!tombstones->found)
		store->insert(store, tombstones->values, tombstones->nulls);
	else if (!(delete != NULL ? store->update(store, tombstones->values, tombstones->nulls)
							  : store->delete (store)))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("someone else is writing to table \"%s\"",
					   get_rel_name(tombstones->layout->tombstones)));
}

void
tombstones_scan(const Layout *layout, Snapshot snapshot, TombstoneVisitor visit, void *arg)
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

		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(slot);
		if (!visit(layout,
				   read_row(layout, slot->tts_values, slot->tts_isnull, change_create(layout)),
				   DatumGetTimestampTz(slot->tts_values[slot->tts_nvalid - 1]), arg))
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
