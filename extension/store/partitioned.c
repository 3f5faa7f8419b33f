/*
 * partitioned.c
 *		Reads and writes a partitioned table, through a direct store for each partition.
 *
 * A unique index covers the columns that its table is partitioned by, so a key alone says where
 * its row is, and no update moves a row.
 */
#include "postgres.h"

#include "access/attmap.h"
#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "executor/execPartition.h"
#include "executor/executor.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "compat.h"
#include "store/direct.h"
#include "store/partitioned.h"
#include "store/statements.h"

/* Each keeps a few buffers pinned. */
#define MAX_OPEN_LEAVES 128

typedef struct Leaf
{
	const ResultRelInfo *result;
	Store *store;
	AttrMap *from_root; /* its columns may be in another order */
	Row row;            /* in that order */
} Leaf;

typedef struct PartitionedStore
{
	Store store;
	const Layout *layout;
	StoreUse use;
	Keys keys;
	ModifyTableState *state; /* as much of one as routing needs */
	PartitionTupleRouting *routing;
	TupleTableSlot *key;
	Leaf leaves[MAX_OPEN_LEAVES];
	int nleaves;
	Leaf *current; /* of the last seek */
} PartitionedStore;

/* Also finds the partition's part of the key's index, if there is a key. */
static bool
can_write_directly(Relation leaf, const Layout *layout, StoreUse use, Oid *index)
{
	ListCell *cell;

	*index = InvalidOid;
	foreach (cell, RelationGetIndexList(leaf))
		if (list_member_oid(get_partition_ancestors(lfirst_oid(cell)), layout->key_index))
			*index = lfirst_oid(cell);
	return OidIsValid(*index) == OidIsValid(layout->key_index) &&
		   direct_can_write(leaf, *index, use);
}

/* A table that is itself a partition may be bounded by columns that the key lacks. */
static bool
can_serve(Relation table, const Layout *layout, StoreUse use)
{
	bool can = table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE && table->trigdesc == NULL &&
			   !table->rd_rel->relrowsecurity && !table->rd_rel->relispartition;
	ListCell *cell;

	foreach (cell, can ? find_all_inheritors(layout->relid, AccessShareLock, NULL) : NIL)
	{
		Relation part = table_open(lfirst_oid(cell), NoLock);

		can &= part->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ||
			   can_write_directly(part, layout, use, &(Oid){0});
		table_close(part, NoLock);
	}
	return can;
}

static void
close_leaves(PartitionedStore *partitioned)
{
	while (partitioned->nleaves > 0)
	{
		Leaf *leaf = &partitioned->leaves[--partitioned->nleaves];

		leaf->store->close(leaf->store);
		free_attrmap(leaf->from_root);
		pfree(leaf->row.values);
		pfree(leaf->row.nulls);
	}
}

static Leaf *
open_leaf(PartitionedStore *partitioned, const ResultRelInfo *result)
{
	MemoryContext outer = MemoryContextSwitchTo(partitioned->state->ps.state->es_query_cxt);
	Relation table = result->ri_RelationDesc;
	AttrMap *from_root =
		build_attrmap_by_name(partitioned->layout->desc, RelationGetDescr(table), false);
	Oid index;
	int natts = RelationGetNumberOfAttributes(table);

	/*
	 * It was not locked until now, and may have got a trigger meanwhile.  The error has the batch
	 * cut down to single edits, which statements write.
	 */
	if (!can_write_directly(table, partitioned->layout, partitioned->use, &index))
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("partition \"%s\" has changed", RelationGetRelationName(table)));
	if (partitioned->nleaves == MAX_OPEN_LEAVES)
		close_leaves(partitioned);
	partitioned->leaves[partitioned->nleaves] = (Leaf){
		.result = result,
		.store = direct_open(RelationGetRelid(table), index, partitioned->keys, from_root),
		.from_root = from_root,
		.row = {palloc0(natts * sizeof(Datum)), palloc(natts * sizeof(bool))},
	};
	MemoryContextSwitchTo(outer);
	return &partitioned->leaves[partitioned->nleaves++];
}

/* Raises if no partition takes the row. */
static const ResultRelInfo *
route(PartitionedStore *partitioned, const Row *row, bool only_key)
{
	const Layout *layout = partitioned->layout;
	EState *estate = partitioned->state->ps.state;
	TupleTableSlot *slot = ExecClearTuple(partitioned->key);

	for (int i = 0; i < layout->ncolumns; i++)
	{
		slot->tts_values[i] = row->values[i];
		slot->tts_isnull[i] = only_key ? layout->columns[i].role != ROLE_KEY : row->nulls[i];
	}
	ResetPerTupleExprContext(estate);
	return ExecFindPartition(partitioned->state, partitioned->state->rootResultRelInfo,
							 partitioned->routing, ExecStoreVirtualTuple(slot), estate);
}

static Leaf *
find_leaf(PartitionedStore *partitioned, const Row *row, bool only_key)
{
	const ResultRelInfo *result = route(partitioned, row, only_key);

	for (Leaf *leaf = partitioned->leaves; leaf < partitioned->leaves + partitioned->nleaves;
		 leaf++)
		if (leaf->result == result)
			return leaf;
	return open_leaf(partitioned, result);
}

static const Row *
in_leaf_order(Leaf *leaf, const Row *row)
{
	for (int i = 0; i < leaf->from_root->maplen; i++)
	{
		int column = leaf->from_root->attnums[i] - 1;

		row_set(&leaf->row, i, column < 0 ? (NullableDatum){0, true} : row_get(row, column));
	}
	return &leaf->row;
}

static void
partitioned_seek(Store *store, int key)
{
	PartitionedStore *partitioned = (PartitionedStore *) store;
	Leaf *leaf = partitioned->current = find_leaf(partitioned, partitioned->keys.rows[key], true);

	leaf->store->seek(leaf->store, key);
}

static bool
partitioned_next_row(Store *store, Row *row)
{
	Leaf *leaf = ((PartitionedStore *) store)->current;

	if (!leaf->store->next_row(leaf->store, &leaf->row))
		return false;
	for (int i = 0; i < leaf->from_root->maplen; i++)
		if (leaf->from_root->attnums[i] > 0)
			row_set(row, leaf->from_root->attnums[i] - 1, row_get(&leaf->row, i));
	row->written_by = leaf->row.written_by;
	return true;
}

static void
partitioned_insert(Store *store, const Row *row)
{
	PartitionedStore *partitioned = (PartitionedStore *) store;
	Leaf *leaf = partitioned->use == STORE_USE_INSERTS_ONLY ? find_leaf(partitioned, row, false)
															: partitioned->current;

	leaf->store->insert(leaf->store, in_leaf_order(leaf, row));
}

static bool
partitioned_update(Store *store, const Row *row)
{
	Leaf *leaf = ((PartitionedStore *) store)->current;

	return leaf->store->update(leaf->store, in_leaf_order(leaf, row));
}

static bool
partitioned_delete(Store *store)
{
	Store *leaf = ((PartitionedStore *) store)->current->store;

	return leaf->delete (leaf);
}

static void
partitioned_check(Store *store, const Row *row)
{
	Leaf *leaf = find_leaf((PartitionedStore *) store, row, false);

	leaf->store->check(leaf->store, in_leaf_order(leaf, row));
}

static void
partitioned_refresh(Store *store)
{
	close_leaves((PartitionedStore *) store);
}

static void
partitioned_close(Store *store)
{
	PartitionedStore *partitioned = (PartitionedStore *) store;
	EState *estate = partitioned->state->ps.state;

	close_leaves(partitioned);
	ExecCleanupTupleRouting(partitioned->state, partitioned->routing);
	ExecResetTupleTable(estate->es_tupleTable, false);
	table_close(partitioned->state->rootResultRelInfo->ri_RelationDesc, NoLock);
	FreeExecutorState(estate);
}

static Store *
open_partitions(const StorePlan *plan, Keys keys)
{
	const Layout *layout = plan->layout;
	EState *estate = CreateExecutorState();
	MemoryContext outer = MemoryContextSwitchTo(estate->es_query_cxt);
	PartitionedStore *partitioned = palloc0(sizeof(PartitionedStore));
	Relation table = table_open(layout->relid, RowExclusiveLock);
	ModifyTableState *state = makeNode(ModifyTableState);

	partitioned->store = (Store){
		.seek = partitioned_seek,
		.next_row = partitioned_next_row,
		.insert = partitioned_insert,
		.update = partitioned_update,
		.delete = partitioned_delete,
		.check = partitioned_check,
		.refresh = partitioned_refresh,
		.close = partitioned_close,
	};
	state->ps.state = estate;
	state->operation = CMD_INSERT;
	state->mt_nrels = 1;
	state->resultRelInfo = state->rootResultRelInfo = makeNode(ResultRelInfo);
	InitResultRelInfo(state->rootResultRelInfo, table, 0, NULL, 0);
	partitioned->layout = layout;
	partitioned->use = plan->use;
	partitioned->keys = keys;
	partitioned->state = state;
	partitioned->routing = ExecSetupPartitionTupleRouting(estate, table);
	partitioned->key = ExecInitExtraTupleSlot(estate, layout->desc, &TTSOpsVirtual);
	MemoryContextSwitchTo(outer);
	return &partitioned->store;
}

/* As in can_serve(), a key may not tell whether a table that is itself a partition takes it. */
void
partitioned_check_key(const Layout *layout, const Row *key)
{
	Store *store;

	if (get_rel_relkind(layout->relid) != RELKIND_PARTITIONED_TABLE ||
		get_rel_relispartition(layout->relid))
		return;
	store = open_partitions(&(StorePlan){.layout = layout}, (Keys){&key, 1});
	route((PartitionedStore *) store, key, true);
	partitioned_close(store);
}

static void *
prepare(const Layout *layout)
{
	return statement_store.prepare(layout);
}

/*
 * Routing raises for any key that has no partition, even to seek it, though a delete or a stale
 * edit of such a key is harmless.  The search for a record at fault ends with that key alone, and
 * then a statement judges it.
 */
static bool
is_routed(int nkeys)
{
	return nkeys > 1;
}

static Store *
open_target(const StorePlan *plan, Keys keys)
{
	return is_routed(keys.count) ? open_partitions(plan, keys) : statement_store.open(plan, keys);
}

const StoreKind partitioned_store = {
	.can_serve = can_serve,
	.prepare = prepare,
	.open = open_target,
	.is_unobserved = is_routed,
};
