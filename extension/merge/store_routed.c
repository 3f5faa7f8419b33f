/*
 * store_routed.c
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
#include "utils/rel.h"

#include "compat.h"
#include "merge/store.h"

/* Each keeps a few buffers pinned. */
#define MAX_OPEN_LEAVES 128

typedef struct Leaf
{
	const ResultRelInfo *result;
	Store *store;
	AttrMap *from_root; /* its columns may be in another order */
	Datum *values;
	bool *nulls;
} Leaf;

typedef struct RoutedStore
{
	Store store;
	const Layout *layout;
	ModifyTableState *state; /* as much of one as routing needs */
	PartitionTupleRouting *routing;
	TupleTableSlot *key;
	Leaf leaves[MAX_OPEN_LEAVES];
	int nleaves;
	Leaf *current; /* of the last fetch */
} RoutedStore;

/* Also finds the partition's part of the key's index, if there is a key. */
static bool
can_write_directly(Relation leaf, const Layout *layout, Oid *index)
{
	ListCell *cell;

	*index = InvalidOid;
	foreach (cell, RelationGetIndexList(leaf))
		if (list_member_oid(get_partition_ancestors(lfirst_oid(cell)), layout->key_index))
			*index = lfirst_oid(cell);
	return OidIsValid(*index) == OidIsValid(layout->key_index) &&
		   store_direct_can_serve(leaf, *index, layout->mode);
}

/* A table that is itself a partition may be bounded by columns that the key lacks. */
bool
store_routed_can_serve(Relation table, const Layout *layout)
{
	bool can = table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE && table->trigdesc == NULL &&
			   !table->rd_rel->relrowsecurity && !table->rd_rel->relispartition;
	ListCell *cell;

	foreach (cell, can ? find_all_inheritors(layout->relid, AccessShareLock, NULL) : NIL)
	{
		Relation part = table_open(lfirst_oid(cell), NoLock);

		can &= part->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ||
			   can_write_directly(part, layout, &(Oid){0});
		table_close(part, NoLock);
	}
	return can;
}

static void
close_leaves(RoutedStore *routed)
{
	while (routed->nleaves > 0)
	{
		Leaf *leaf = &routed->leaves[--routed->nleaves];

		leaf->store->close(leaf->store);
		free_attrmap(leaf->from_root);
		pfree(leaf->values);
		pfree(leaf->nulls);
	}
}

static Leaf *
open_leaf(RoutedStore *routed, const ResultRelInfo *result)
{
	MemoryContext outer = MemoryContextSwitchTo(routed->state->ps.state->es_query_cxt);
	Relation table = result->ri_RelationDesc;
	Oid index;
	int natts = RelationGetNumberOfAttributes(table);

	/* It was not locked until now.  Statements will take over. */
	if (!can_write_directly(table, routed->layout, &index))
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("partition \"%s\" has changed", RelationGetRelationName(table)));
	if (routed->nleaves == MAX_OPEN_LEAVES)
		close_leaves(routed);
	routed->leaves[routed->nleaves] = (Leaf){
		.result = result,
		.store = store_direct_open(RelationGetRelid(table), index, NULL),
		.from_root = build_attrmap_by_name(routed->layout->desc, RelationGetDescr(table), false),
		.values = palloc0(natts * sizeof(Datum)),
		.nulls = palloc(natts * sizeof(bool)),
	};
	MemoryContextSwitchTo(outer);
	return &routed->leaves[routed->nleaves++];
}

static Leaf *
find_leaf(RoutedStore *routed, const Datum *values, const bool *nulls)
{
	const Layout *layout = routed->layout;
	EState *estate = routed->state->ps.state;
	TupleTableSlot *slot = ExecClearTuple(routed->key);
	const ResultRelInfo *result;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		slot->tts_values[i] = values[i];
		slot->tts_isnull[i] = nulls != NULL ? nulls[i] : layout->columns[i].role != ROLE_KEY;
	}
	ResetPerTupleExprContext(estate);
	result = ExecFindPartition(routed->state, routed->state->rootResultRelInfo, routed->routing,
							   ExecStoreVirtualTuple(slot), estate);
	for (Leaf *leaf = routed->leaves; leaf < routed->leaves + routed->nleaves; leaf++)
		if (leaf->result == result)
			return leaf;
	return open_leaf(routed, result);
}

/* Without nulls it takes a key. */
static Leaf *
take_row(Leaf *leaf, const Datum *values, const bool *nulls)
{
	for (int i = 0; i < leaf->from_root->maplen; i++)
	{
		int column = leaf->from_root->attnums[i] - 1;

		leaf->values[i] = column < 0 ? 0 : values[column];
		leaf->nulls[i] = column < 0 || (nulls != NULL && nulls[column]);
	}
	return leaf;
}

static bool
routed_fetch(Store *store, const Datum *key, Datum *values, bool *nulls)
{
	RoutedStore *routed = (RoutedStore *) store;
	Leaf *leaf = routed->current = take_row(find_leaf(routed, key, NULL), key, NULL);

	if (!leaf->store->fetch(leaf->store, leaf->values, leaf->values, leaf->nulls))
		return false;
	for (int i = 0; i < leaf->from_root->maplen; i++)
	{
		int column = leaf->from_root->attnums[i] - 1;

		if (column < 0)
			continue;
		values[column] = leaf->values[i];
		nulls[column] = leaf->nulls[i];
	}
	return true;
}

/* But in a log, a row is only ever written for the key that was last fetched. */
static void
routed_insert(Store *store, const Datum *values, const bool *nulls)
{
	RoutedStore *routed = (RoutedStore *) store;
	Leaf *leaf = take_row(routed->layout->mode == MODE_APPEND ? find_leaf(routed, values, nulls)
															  : routed->current,
						  values, nulls);

	leaf->store->insert(leaf->store, leaf->values, leaf->nulls);
}

static bool
routed_update(Store *store, const Datum *values, const bool *nulls)
{
	Leaf *leaf = take_row(((RoutedStore *) store)->current, values, nulls);

	return leaf->store->update(leaf->store, leaf->values, leaf->nulls);
}

static bool
routed_delete(Store *store)
{
	Store *leaf = ((RoutedStore *) store)->current->store;

	return leaf->delete (leaf);
}

static void
routed_check(Store *store, const Datum *values, const bool *nulls)
{
	Leaf *leaf = take_row(find_leaf((RoutedStore *) store, values, nulls), values, nulls);

	leaf->store->check(leaf->store, leaf->values, leaf->nulls);
}

static void
routed_refresh(Store *store)
{
	close_leaves((RoutedStore *) store);
}

static void
routed_close(Store *store)
{
	RoutedStore *routed = (RoutedStore *) store;
	EState *estate = routed->state->ps.state;

	close_leaves(routed);
	ExecCleanupTupleRouting(routed->state, routed->routing);
	ExecResetTupleTable(estate->es_tupleTable, false);
	table_close(routed->state->rootResultRelInfo->ri_RelationDesc, NoLock);
	FreeExecutorState(estate);
}

Store *
store_routed_open(const Layout *layout)
{
	EState *estate = CreateExecutorState();
	MemoryContext outer = MemoryContextSwitchTo(estate->es_query_cxt);
	RoutedStore *routed = palloc0(sizeof(RoutedStore));
	Relation table = table_open(layout->relid, RowExclusiveLock);
	ModifyTableState *state = makeNode(ModifyTableState);

	routed->store = (Store){
		.fetch = routed_fetch,
		.insert = routed_insert,
		.update = routed_update,
		.delete = routed_delete,
		.check = routed_check,
		.refresh = routed_refresh,
		.close = routed_close,
	};
	state->ps.state = estate;
	state->operation = CMD_INSERT;
	state->mt_nrels = 1;
	state->resultRelInfo = state->rootResultRelInfo = makeNode(ResultRelInfo);
	InitResultRelInfo(state->rootResultRelInfo, table, 0, NULL, 0);
	routed->layout = layout;
	routed->state = state;
	routed->routing = ExecSetupPartitionTupleRouting(estate, table);
	routed->key = ExecInitExtraTupleSlot(estate, layout->desc, &TTSOpsVirtual);
	MemoryContextSwitchTo(outer);
	return &routed->store;
}
