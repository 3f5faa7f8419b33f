/*
 * direct.c
 *		Reads a table through its key's index and writes it as COPY does, with no SQL.
 *
 * Inserts are buffered and written a page at a time.  The caller holds the table's lock and
 * has checked privileges.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "commands/extension.h"
#include "executor/executor.h"
#include "executor/nodeModifyTable.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "store/direct.h"

#define BUFFERED_ROWS 1000
#define BUFFERED_BYTES (256 * 1024)

/* A row that is in the heap, and in no index yet. */
typedef struct Unindexed
{
	Datum key;
	HeapTuple tuple;
} Unindexed;

typedef struct DirectStore
{
	Store store;
	Relation table;
	Relation index;
	EState *estate;
	ResultRelInfo *result;
	Snapshot snapshot;
	IndexScanDesc scan; /* NULL if the table was empty when the snapshot was taken */
	ScanKeyData scan_keys[INDEX_MAX_KEYS];
	Keys keys;
	int key_columns[INDEX_MAX_KEYS]; /* in those, for each column of the index */
	TupleTableSlot *fetched;
	TupleTableSlot *written;
	TupleTableSlot *buffer[BUFFERED_ROWS];
	int nbuffered;
	size_t buffered_bytes;

	/*
	 * If this is set, rows reach the indexes only at the close, sorted by that column.  So a log
	 * keeps its order in the heap, and still visits each index page once.
	 */
	const SortColumn *index_order;
	StringInfoData unindexed; /* an array of Unindexed */
} DirectStore;

static bool
has_other_constraint_index(Relation table, Oid key_index)
{
	bool found = false;
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		found |= lfirst_oid(cell) != key_index &&
				 (index->rd_index->indisunique || index->rd_index->indisexclusion);
		index_close(index, AccessShareLock);
	}
	return found;
}

/*
 * Foreign keys count as triggers.  Citus and TimescaleDB keep a table's rows elsewhere.  Another
 * unique index could tell that edits were reordered or folded, unless we only insert, in order.
 */
bool
direct_can_write(Relation table, Oid key_index, StoreUse use)
{
	Form_pg_class form = table->rd_rel;

	return form->relkind == RELKIND_RELATION && form->relam == HEAP_TABLE_AM_OID &&
		   table->trigdesc == NULL && !form->relrowsecurity && !form->relhassubclass &&
		   (use == STORE_USE_INSERTS_ONLY || !has_other_constraint_index(table, key_index)) &&
		   !OidIsValid(get_extension_oid("citus", true)) &&
		   !OidIsValid(get_extension_oid("timescaledb", true));
}

static void
begin_reading(DirectStore *direct)
{
	CommandCounterIncrement();
	direct->snapshot = RegisterSnapshot(GetLatestSnapshot());
	direct->scan = NULL;
	if (direct->index != NULL && RelationGetNumberOfBlocks(direct->table) > 0)
		direct->scan = index_beginscan(direct->table, direct->index, direct->snapshot, NULL,
									   IndexRelationGetNumberOfKeyAttributes(direct->index), 0);
}

static void
end_reading(DirectStore *direct)
{
	ExecClearTuple(direct->fetched);
	if (direct->scan != NULL)
		index_endscan(direct->scan);
	UnregisterSnapshot(direct->snapshot);
}

static void
direct_seek(Store *store, int key)
{
	DirectStore *direct = (DirectStore *) store;
	int nkeys = IndexRelationGetNumberOfKeyAttributes(direct->index);
	MemoryContext outer;

	if (direct->scan == NULL)
		return;
	for (int i = 0; i < nkeys; i++)
		direct->scan_keys[i].sk_argument = direct->keys.rows[key]->values[direct->key_columns[i]];

	/* The scan allocates its buffers when it first needs them, and keeps them. */
	outer = MemoryContextSwitchTo(direct->estate->es_query_cxt);
	index_rescan(direct->scan, direct->scan_keys, nkeys, NULL, 0);
	MemoryContextSwitchTo(outer);
}

static bool
direct_next_row(Store *store, Row *row)
{
	DirectStore *direct = (DirectStore *) store;
	TupleTableSlot *slot = direct->fetched;
	MemoryContext outer = MemoryContextSwitchTo(direct->estate->es_query_cxt);
	bool found =
		direct->scan != NULL && index_getnext_slot(direct->scan, ForwardScanDirection, slot);

	MemoryContextSwitchTo(outer);
	if (found)
	{
		slot_getallattrs(slot);
		memcpy(row->values, slot->tts_values, slot->tts_nvalid * sizeof(Datum));
		memcpy(row->nulls, slot->tts_isnull, slot->tts_nvalid * sizeof(bool));
		row->written_by = DatumGetTransactionId(
			slot_getsysattr(slot, MinTransactionIdAttributeNumber, &(bool){false}));
	}
	return found;
}

/* Computes generated columns and checks constraints. */
static void
fill_slot(DirectStore *direct, TupleTableSlot *slot, const Row *row)
{
	TupleDesc desc = RelationGetDescr(direct->table);

	ResetPerTupleExprContext(direct->estate);
	ExecClearTuple(slot);
	memcpy(slot->tts_values, row->values, desc->natts * sizeof(Datum));
	memcpy(slot->tts_isnull, row->nulls, desc->natts * sizeof(bool));
	ExecStoreVirtualTuple(slot);
	slot->tts_tableOid = RelationGetRelid(direct->table);
	if (desc->constr == NULL)
		return;
	if (desc->constr->has_generated_stored)
		ExecComputeStoredGenerated(direct->result, direct->estate, slot, CMD_INSERT);
	ExecConstraints(direct->result, slot, direct->estate);
}

static void
direct_check(Store *store, const Row *row)
{
	fill_slot((DirectStore *) store, ((DirectStore *) store)->written, row);
}

static void
insert_index_entries(DirectStore *direct, TupleTableSlot *slot, bool is_update,
					 bool only_summarizing)
{
	MemoryContext outer = MemoryContextSwitchTo(direct->estate->es_query_cxt);

	ExecInsertIndexTuples(direct->result, slot, direct->estate, is_update, false, NULL, NIL,
						  only_summarizing);
	MemoryContextSwitchTo(outer);
	ResetPerTupleExprContext(direct->estate);
}

static void
postpone_indexing(DirectStore *direct, TupleTableSlot *slot)
{
	MemoryContext outer = MemoryContextSwitchTo(direct->estate->es_query_cxt);
	Unindexed row = {.tuple = ExecCopySlotHeapTuple(slot)};

	row.tuple->t_self = slot->tts_tid;
	row.key = heap_getattr(row.tuple, direct->index_order->column + 1, slot->tts_tupleDescriptor,
						   &(bool){false});
	appendBinaryStringInfo(&direct->unindexed, (char *) &row, sizeof(row));
	MemoryContextSwitchTo(outer);
}

static int
compare_unindexed(const void *a, const void *b, void *order)
{
	return ApplySortComparator(((const Unindexed *) a)->key, false, ((const Unindexed *) b)->key,
							   false, order);
}

static void
index_in_order(DirectStore *direct)
{
	Unindexed *rows = (Unindexed *) direct->unindexed.data;
	int count = direct->unindexed.len / sizeof(Unindexed);
	TupleTableSlot *slot = ExecAllocTableSlot(&direct->estate->es_tupleTable,
											  RelationGetDescr(direct->table), &TTSOpsHeapTuple);

	qsort_arg(rows, count, sizeof(Unindexed), compare_unindexed,
			  (void *) &direct->index_order->order);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		ExecStoreHeapTuple(rows[i].tuple, slot, false);
		slot->tts_tableOid = RelationGetRelid(direct->table);
		insert_index_entries(direct, slot, false, false);
	}
}

static void
flush_inserts(DirectStore *direct)
{
	MemoryContext outer;

	if (direct->nbuffered == 0)
		return;
	outer = MemoryContextSwitchTo(GetPerTupleMemoryContext(direct->estate));
	table_multi_insert(direct->table, direct->buffer, direct->nbuffered, GetCurrentCommandId(true),
					   0, NULL);
	MemoryContextSwitchTo(outer);
	for (int i = 0; i < direct->nbuffered; i++)
	{
		if (direct->index_order != NULL)
			postpone_indexing(direct, direct->buffer[i]);
		else
			insert_index_entries(direct, direct->buffer[i], false, false);
		ExecClearTuple(direct->buffer[i]);
	}
	direct->nbuffered = 0;
	direct->buffered_bytes = 0;
}

static TupleTableSlot *
make_slot(DirectStore *direct)
{
	MemoryContext outer = MemoryContextSwitchTo(direct->estate->es_query_cxt);
	TupleTableSlot *slot = table_slot_create(direct->table, &direct->estate->es_tupleTable);

	MemoryContextSwitchTo(outer);
	return slot;
}

static void
direct_insert(Store *store, const Row *row)
{
	DirectStore *direct = (DirectStore *) store;
	TupleTableSlot **slot = &direct->buffer[direct->nbuffered];

	if (*slot == NULL)
		*slot = make_slot(direct);
	fill_slot(direct, *slot, row);
	direct->buffered_bytes += ExecFetchSlotHeapTuple(*slot, true, NULL)->t_len;
	if (++direct->nbuffered == BUFFERED_ROWS || direct->buffered_bytes >= BUFFERED_BYTES)
		flush_inserts(direct);
}

static bool
succeeded(TM_Result result)
{
	if (result != TM_Ok && result != TM_Updated && result != TM_Deleted)
		elog(ERROR, "unexpected result of a write: %d", (int) result);
	return result == TM_Ok;
}

static bool
direct_update(Store *store, const Row *row)
{
	DirectStore *direct = (DirectStore *) store;
	TM_FailureData failure;
	LockTupleMode mode;
	TU_UpdateIndexes indexes;

	CheckCmdReplicaIdentity(direct->table, CMD_UPDATE);
	fill_slot(direct, direct->written, row);
	if (!succeeded(table_tuple_update(direct->table, &direct->fetched->tts_tid, direct->written,
									  GetCurrentCommandId(true), direct->snapshot, InvalidSnapshot,
									  true, &failure, &mode, &indexes)))
		return false;
	if (indexes != TU_None)
		insert_index_entries(direct, direct->written, true, (int) indexes == TU_Summarizing);
	return true;
}

static bool
direct_delete(Store *store)
{
	DirectStore *direct = (DirectStore *) store;
	TM_FailureData failure;

	CheckCmdReplicaIdentity(direct->table, CMD_DELETE);
	return succeeded(table_tuple_delete(direct->table, &direct->fetched->tts_tid,
										GetCurrentCommandId(true), direct->snapshot,
										InvalidSnapshot, true, &failure, false));
}

static void
direct_refresh(Store *store)
{
	DirectStore *direct = (DirectStore *) store;
	MemoryContext outer = MemoryContextSwitchTo(direct->estate->es_query_cxt);

	flush_inserts(direct);
	end_reading(direct);
	begin_reading(direct);
	MemoryContextSwitchTo(outer);
}

static void
direct_close(Store *store)
{
	DirectStore *direct = (DirectStore *) store;

	flush_inserts(direct);
	if (direct->index_order != NULL)
		index_in_order(direct);
	end_reading(direct);
	ExecCloseIndices(direct->result);
	ExecResetTupleTable(direct->estate->es_tupleTable, false);
	if (direct->index != NULL)
		index_close(direct->index, NoLock);
	table_close(direct->table, NoLock);
	FreeExecutorState(direct->estate);
	CommandCounterIncrement();
}

static void
prepare_scan_keys(DirectStore *direct, const AttrMap *from_keys)
{
	Relation index = direct->index;

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		AttrNumber attnum = index->rd_index->indkey.values[i];
		Oid equals = get_opfamily_member(index->rd_opfamily[i], index->rd_opcintype[i],
										 index->rd_opcintype[i], BTEqualStrategyNumber);

		direct->key_columns[i] = (from_keys != NULL ? from_keys->attnums[attnum - 1] : attnum) - 1;
		ScanKeyEntryInitialize(&direct->scan_keys[i], 0, i + 1, BTEqualStrategyNumber, InvalidOid,
							   index->rd_indcollation[i], get_opcode(equals), 0);
	}
}

Store *
direct_open(Oid relid, Oid key_index, Keys keys, const AttrMap *from_keys)
{
	EState *estate = CreateExecutorState();
	MemoryContext outer = MemoryContextSwitchTo(estate->es_query_cxt);
	DirectStore *direct = palloc0(sizeof(DirectStore));

	direct->store = (Store){
		.seek = direct_seek,
		.next_row = direct_next_row,
		.insert = direct_insert,
		.update = direct_update,
		.delete = direct_delete,
		.check = direct_check,
		.refresh = direct_refresh,
		.close = direct_close,
	};
	direct->estate = estate;
	direct->keys = keys;
	initStringInfo(&direct->unindexed);
	direct->table = table_open(relid, RowExclusiveLock);
	direct->index = OidIsValid(key_index) ? index_open(key_index, RowExclusiveLock) : NULL;
	direct->result = makeNode(ResultRelInfo);
	InitResultRelInfo(direct->result, direct->table, 0, NULL, 0);
	ExecOpenIndices(direct->result, false);
	direct->fetched = make_slot(direct);
	direct->written = make_slot(direct);
	if (direct->index != NULL)
		prepare_scan_keys(direct, from_keys);
	begin_reading(direct);
	MemoryContextSwitchTo(outer);
	return &direct->store;
}

/* A partition that is a target by itself has bounds, which only a statement would check. */
static bool
can_serve(Relation table, const Layout *layout, StoreUse use)
{
	return !table->rd_rel->relispartition && direct_can_write(table, layout->key_index, use);
}

static Store *
open_target(const StorePlan *plan, Keys keys)
{
	const Layout *layout = plan->layout;
	Store *store = direct_open(layout->relid, layout->key_index, keys, NULL);

	if (plan->use == STORE_USE_INSERTS_ONLY && layout->nkeys > 0)
		((DirectStore *) store)->index_order = &layout->keys[0];
	return store;
}

static bool
is_unobserved(int nkeys)
{
	return true;
}

const StoreKind direct_store = {
	.can_serve = can_serve,
	.open = open_target,
	.is_unobserved = is_unobserved,
	.conflicts_by_index = true,
};
