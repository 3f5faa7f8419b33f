/*
 * aside.c
 *		Reads and writes a target's tombstone table.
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

#include "store/aside.h"
#include "store/direct.h"

struct AsideTable
{
	const Layout *layout;
	Keys keys;
	Store *store;
	bool found;   /* by the last fetch */
	Row *fetched; /* its key and version, as columns of the target */

	/* A row of the tombstone table: the key, the version, and the columns of TombstoneColumn. */
	Row row;
};

void
aside_set_tombstone(Aside *aside, const Row *tombstone)
{
	if (tombstone != aside->tombstone)
		aside->deleted_at = GetCurrentTransactionStartTimestamp();
	aside->tombstone = tombstone;
}

AsideTable *
aside_open(const Layout *layout, Keys keys)
{
	AsideTable *table = palloc(sizeof(AsideTable));
	int natts = layout->nkeys + layout->nversions + TOMBSTONE_PLACE + 1;
	AttrMap *from_keys = make_attrmap(layout->nkeys);

	for (int i = 0; i < layout->nkeys; i++)
		from_keys->attnums[i] = layout->keys[i].column + 1;
	*table = (AsideTable){
		.layout = layout,
		.keys = keys,
		.store = direct_open(layout->tombstones, layout->tombstones_index, keys, from_keys),
		.fetched = row_create(layout),
		.row = {palloc(natts * sizeof(Datum)), palloc(natts * sizeof(bool))},
	};
	return table;
}

void
aside_refresh(AsideTable *table)
{
	table->store->refresh(table->store);
}

void
aside_close(AsideTable *table)
{
	table->store->close(table->store);
}

static void
fill_row(AsideTable *table, const Aside *aside)
{
	const Layout *layout = table->layout;
	const Row *row = aside->tombstone ? aside->tombstone : aside->key;
	int count = layout->nkeys + layout->nversions;
	Datum *values = table->row.values;
	bool *nulls = table->row.nulls;

	for (int i = 0; i < count; i++)
	{
		values[i] = row->values[layout_sort_column(layout, i)->column];
		nulls[i] = row->nulls[layout_sort_column(layout, i)->column] ||
				   (i >= layout->nkeys && aside->tombstone == NULL);
	}
	values[count + TOMBSTONE_DELETED_AT] = TimestampTzGetDatum(aside->deleted_at);
	nulls[count + TOMBSTONE_DELETED_AT] = aside->tombstone == NULL;
	values[count + TOMBSTONE_PARTIAL] = PointerGetDatum(aside->partial);
	nulls[count + TOMBSTONE_PARTIAL] = aside->partial == NULL;
	values[count + TOMBSTONE_MOVED] = PointerGetDatum(aside->moved);
	nulls[count + TOMBSTONE_MOVED] = aside->moved == NULL;
	nulls[count + TOMBSTONE_PLACE] =
		aside->tombstone == NULL || layout->place < 0 || row->nulls[layout->place];
	values[count + TOMBSTONE_PLACE] =
		nulls[count + TOMBSTONE_PLACE] ? 0 : row->values[layout->place];
}

static Aside
read_row(const Layout *layout, const Datum *values, const bool *nulls, Row *row)
{
	int count = layout->nkeys + layout->nversions;

	for (int i = 0; i < count; i++)
		row_set(row, layout_sort_column(layout, i)->column, (NullableDatum){values[i], nulls[i]});
	values += count;
	nulls += count;
	if (layout->place >= 0 && layout->tombstones_have_place)
		row_set(row, layout->place,
				(NullableDatum){values[TOMBSTONE_PLACE], nulls[TOMBSTONE_PLACE]});
	return (Aside){
		.key = row,
		.tombstone = nulls[TOMBSTONE_DELETED_AT] ? NULL : row,
		.deleted_at =
			nulls[TOMBSTONE_DELETED_AT] ? 0 : DatumGetTimestampTz(values[TOMBSTONE_DELETED_AT]),
		.partial = nulls[TOMBSTONE_PARTIAL] ? NULL : DatumGetJsonbP(values[TOMBSTONE_PARTIAL]),
		.moved = nulls[TOMBSTONE_MOVED] ? NULL : DatumGetJsonbP(values[TOMBSTONE_MOVED]),
	};
}

Aside
aside_fetch(AsideTable *table, int key)
{
	table->store->seek(table->store, key);
	table->found = table->store->next_row(table->store, &table->row);
	if (!table->found)
		return (Aside){table->keys.rows[key]};
	return read_row(table->layout, table->row.values, table->row.nulls, table->fetched);
}

void
aside_replace(AsideTable *table, const Aside *aside)
{
	Store *store = table->store;
	bool is_wanted = !aside_is_empty(*aside);

	fill_row(table, aside);
	if (!table->found && is_wanted)
		store->insert(store, &table->row);
	if (table->found && !(is_wanted ? store->update(store, &table->row) : store->delete (store)))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("someone else is writing to table \"%s\"",
					   get_rel_name(table->layout->tombstones)));
}

void
aside_scan(const Layout *layout, Snapshot snapshot, AsideVisitor visit, void *arg)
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
		Aside aside;

		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(slot);
		aside = read_row(layout, slot->tts_values, slot->tts_isnull, row_create(layout));
		if (!visit(layout, &aside, arg))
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
