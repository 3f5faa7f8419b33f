/*
 * cascade.c
 *		Follows foreign keys from the rows that a sink is about to write, as their actions will.
 *
 * Each row is locked before we look for its children, and a new child needs a lock on its parent.
 * So the actions find just the rows that we have found.  No bucket of a child is taken: to its
 * sinks this is like a user's own write, for whose row lock they wait.
 *
 * A table is read as its owner, and from its parent it gets only the values of the key.  That is
 * how PostgreSQL runs the action itself.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "catalog/role.h"
#include "store/cascade.h"
#include "store/table_sql.h"

struct CascadePlan
{
	const Layout *layout;
	KeeperFinder find_keeper;
	List *watched; /* the numbers of the columns whose update has an action */
};

/* A foreign key with its query. */
typedef struct Reference
{
	const ForeignKey *key;
	SPIPlanPtr children;
} Reference;

/* A table that stores rows itself, as a partition does. */
typedef struct Leaf
{
	Oid relid;
	List *references; /* to it */
	bool knows_keeper;
	RowKeeper *keeper;
} Leaf;

/* A row that will be written. */
typedef struct Step
{
	/* These tell steps apart.  A row is deleted once, but each foreign key may change it. */
	Oid relid;
	Oid changed_by;
	ItemPointerData tid;

	const ForeignKey *by; /* NULL if the sink writes it */
	List *changed;        /* NIL if it is deleted */
} Step;

#define STEP_KEY_SIZE (offsetof(Step, tid) + sizeof(ItemPointerData))

struct Cascade
{
	const CascadePlan *plan;
	MemoryContext context;
	List *leaves;
	SPIPlanPtr by_key;
	List *prepared; /* all that are to be freed */
	MemoryContextCallback release;
};

/* All that follows from one statement. */
typedef struct Walk
{
	Cascade *cascade;
	MemoryContext context;
	HTAB *seen;
	List *steps; /* it grows as they are taken */
} Walk;

CascadePlan *
cascade_compile(Relation table, const Layout *layout, KeeperFinder find_keeper)
{
	CascadePlan *plan;
	List *watched;

	if ((!table->rd_rel->relhastriggers && !table->rd_rel->relhassubclass) ||
		foreign_keys_referenced_columns(layout->relid, false) == NIL)
		return NULL;
	plan = palloc(sizeof(CascadePlan));
	*plan = (CascadePlan){layout, find_keeper};
	watched = foreign_keys_referenced_columns(layout->relid, true);
	for (int i = 0; i < layout->ncolumns; i++)
		if (column_is_written(layout, i) && strings_contain(watched, layout_name(layout, i)))
			plan->watched = lappend_int(plan->watched, i);
	return plan;
}

static void
release_prepared(void *cascade)
{
	ListCell *cell;

	foreach (cell, ((Cascade *) cascade)->prepared)
		SPI_freeplan(lfirst(cell));
}

/* Foreign keys do nothing in a replica's session. */
Cascade *
cascade_open(const CascadePlan *plan)
{
	MemoryContext context;
	Cascade *cascade;

	if (plan == NULL || SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA)
		return NULL;
	context = AllocSetContextCreate(CurrentMemoryContext, "lww cascade", ALLOCSET_SMALL_SIZES);
	cascade = MemoryContextAlloc(context, sizeof(Cascade));
	*cascade = (Cascade){plan, context, .release = {.func = release_prepared, .arg = cascade}};
	MemoryContextRegisterResetCallback(context, &cascade->release);
	return cascade;
}

void
cascade_close(Cascade *cascade)
{
	if (cascade != NULL)
		MemoryContextDelete(cascade->context);
}

static SPIPlanPtr
prepare(Cascade *cascade, const char *sql, int nargs, Oid *types)
{
	SPIPlanPtr plan = SPI_prepare(sql, nargs, types);
	MemoryContext outer;

	if (plan == NULL || SPI_keepplan(plan) != 0)
		elog(ERROR, "could not prepare a statement: %s", SPI_result_code_string(SPI_result));
	outer = MemoryContextSwitchTo(cascade->context);
	cascade->prepared = lappend(cascade->prepared, plan);
	MemoryContextSwitchTo(outer);
	return plan;
}

static Leaf *
find_leaf(Cascade *cascade, Oid relid)
{
	MemoryContext outer;
	Leaf *leaf;
	ListCell *cell;

	foreach (cell, cascade->leaves)
		if (((Leaf *) lfirst(cell))->relid == relid)
			return lfirst(cell);

	outer = MemoryContextSwitchTo(cascade->context);
	leaf = palloc0(sizeof(Leaf));
	leaf->relid = relid;
	foreach (cell, foreign_keys_toward_sinks(relid))
	{
		Reference *reference = palloc0(sizeof(Reference));

		reference->key = lfirst(cell);
		leaf->references = lappend(leaf->references, reference);
	}
	cascade->leaves = lappend(cascade->leaves, leaf);
	MemoryContextSwitchTo(outer);
	return leaf;
}

static RowKeeper *
find_keeper(Cascade *cascade, Leaf *leaf)
{
	MemoryContext outer = MemoryContextSwitchTo(cascade->context);

	if (!leaf->knows_keeper)
		leaf->keeper = cascade->plan->find_keeper(leaf->relid);
	leaf->knows_keeper = true;
	MemoryContextSwitchTo(outer);
	return leaf->keeper;
}

/* Runs a query for tableoid and ctid, and adds a step for each row that does not have it yet. */
static void
add_steps(Walk *walk, SPIPlanPtr query, Datum *values, const char *nulls, Step step)
{
	MemoryContext outer = CurrentMemoryContext;

	if (SPI_execute_plan(query, values, nulls, false, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not find the rows that a foreign key acts on");
	MemoryContextSwitchTo(walk->context);
	for (uint64 i = 0; i < SPI_processed; i++)
	{
		Datum row[2];
		bool row_nulls[2];
		bool is_deleted;
		bool is_seen;
		Step *added;

		heap_deform_tuple(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, row, row_nulls);
		step.relid = DatumGetObjectId(row[0]);
		step.tid = *(ItemPointer) DatumGetPointer(row[1]);
		step.changed_by = InvalidOid;
		hash_search(walk->seen, &step, HASH_FIND, &is_deleted);
		if (is_deleted)
			continue;
		if (step.changed != NIL)
			step.changed_by = step.by != NULL ? step.by->oid : step.relid;
		added = hash_search(walk->seen, &step, HASH_ENTER, &is_seen);
		if (is_seen)
			continue;
		*added = step;
		walk->steps = lappend(walk->steps, added);
	}
	SPI_freetuptable(SPI_tuptable);
	MemoryContextSwitchTo(outer);
}

/* Says what the key's action will do to the children of a row.  Fails if that is nothing. */
static bool
find_action(const ForeignKey *key, const Step *parent, Step *child)
{
	ListCell *cell;

	*child = (Step){.by = key, .changed = key->set_on_delete};
	if (parent->changed == NIL)
		return key->delete_cascades || key->set_on_delete != NIL;
	child->changed = key->child_columns;
	foreach (cell, key->acts_on_update ? key->parent_columns : NIL)
		if (strings_contain(parent->changed, lfirst(cell)))
			return true;
	return false;
}

static void
add_children(Walk *walk, Reference *reference, const Step *parent, TupleTableSlot *row)
{
	const ForeignKey *key = reference->key;
	int count = list_length(key->parent_columns);
	Datum values[INDEX_MAX_KEYS];
	RoleSwitch outer;
	Step child;

	if (!find_action(key, parent, &child))
		return;
	for (int i = 0; i < count; i++)
	{
		bool is_null;

		values[i] = slot_getattr(row, get_attnum(parent->relid, list_nth(key->parent_columns, i)),
								 &is_null);
		if (is_null)
			return;
	}
	outer = owner_enter(key->child);
	table_sql_see_all_rows(true);
	if (reference->children == NULL)
		reference->children = prepare(walk->cascade, key->children_query, count, key->parent_types);
	add_steps(walk, reference->children, values, NULL, child);
	owner_leave(outer);
}

static void
take_step(Walk *walk, Step *step)
{
	Leaf *leaf = find_leaf(walk->cascade, step->relid);
	RowKeeper *keeper = step->by != NULL ? find_keeper(walk->cascade, leaf) : NULL;
	Relation table;
	TupleTableSlot *row;
	ListCell *cell;

	if (keeper == NULL && leaf->references == NIL)
		return;
	table = table_open(step->relid, NoLock);
	row = table_slot_create(table, NULL);
	if (!table_tuple_fetch_row_version(table, &step->tid, SnapshotAny, row))
		elog(ERROR, "could not fetch a locked row");
	if (keeper != NULL)
		keeper->keep(keeper, row, step->by, step->changed);
	foreach (cell, leaf->references)
		add_children(walk, lfirst(cell), step, row);
	ExecDropSingleTupleTableSlot(row);
	table_close(table, NoLock);
}

/* Begins at the rows that the query locks.  Of "row" it takes the columns that have that role. */
static void
walk_from(Cascade *cascade, SPIPlanPtr query, const Row *row, ColumnRole role, List *changed)
{
	const Layout *layout = cascade->plan->layout;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "lww cascade step", ALLOCSET_DEFAULT_SIZES);
	HASHCTL table = {
		.keysize = STEP_KEY_SIZE, .entrysize = sizeof(Step), .hcxt = CurrentMemoryContext};
	Walk walk = {
		cascade, CurrentMemoryContext,
		hash_create("lww cascade rows", 16, &table, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT)};
	char *nulls = palloc(layout->ncolumns);

	for (int i = 0; i < layout->ncolumns; i++)
		nulls[i] = layout->columns[i].role == role ? ' ' : 'n';
	add_steps(&walk, query, row->values, nulls, (Step){.changed = changed});
	for (int i = 0; i < list_length(walk.steps); i++, MemoryContextReset(scratch))
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextSwitchTo(scratch);
		take_step(&walk, list_nth(walk.steps, i));
	}
	MemoryContextSwitchTo(walk.context);
}

static SPIPlanPtr
prepare_own_rows(Cascade *cascade, const char *condition)
{
	const Layout *layout = cascade->plan->layout;

	return prepare(cascade,
				   psprintf("SELECT tableoid, ctid FROM %s WHERE %s FOR UPDATE",
							table_to_sql(layout->relid), condition),
				   layout->ncolumns, table_sql_parameter_types(layout));
}

static void
walk_from_key(Cascade *cascade, const Row *key, List *changed)
{
	SPI_connect();
	if (cascade->by_key == NULL)
		cascade->by_key = prepare_own_rows(cascade, table_sql_has_key(cascade->plan->layout));
	walk_from(cascade, cascade->by_key, key, ROLE_KEY, changed);
	SPI_finish();
}

void
cascade_before_delete(Cascade *cascade, const Row *key)
{
	if (cascade != NULL)
		walk_from_key(cascade, key, NIL);
}

/* A foreign key too goes by a value's bytes, when it asks whether its parent has changed. */
void
cascade_before_update(Cascade *cascade, const Row *old, const Row *new)
{
	List *changed = NIL;
	ListCell *cell;

	if (cascade == NULL)
		return;
	foreach (cell, cascade->plan->watched)
		if (column_compare(cascade->plan->layout, lfirst_int(cell), old, new) != 0)
			changed = lappend(changed, layout_name(cascade->plan->layout, lfirst_int(cell)));
	if (changed != NIL)
		walk_from_key(cascade, old, changed);
}

void
cascade_before_delete_through(Cascade *cascade, const Row *version)
{
	if (cascade == NULL)
		return;
	SPI_connect();
	walk_from(cascade, prepare_own_rows(cascade, table_sql_is_through(cascade->plan->layout)),
			  version, ROLE_VERSION, NIL);
	SPI_finish();
}
