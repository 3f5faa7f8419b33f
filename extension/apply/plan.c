/*
 * plan.c
 *		Compiles plans, and keeps them from call to call.
 *
 * A plan that is in use is taken out of the cache, and belongs to its user's memory context.
 * So an error frees it, and a trigger that calls lww.apply gets one of its own.
 *
 * A plan depends on tables, types, functions and more.  Compiling one takes a fraction of a
 * millisecond, so any change to any of those outdates them all.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "apply/plan.h"

static List *idle_plans;
static uint64 catalog_generation;

static void
on_relation_change(Datum arg, Oid relid)
{
	catalog_generation++;
}

static void
on_catalog_change(Datum arg, int cache, uint32 hash)
{
	catalog_generation++;
}

static void
watch_catalogs(void)
{
	catalog_generation = 1;
	CacheRegisterRelcacheCallback(on_relation_change, 0);
	CacheRegisterSyscacheCallback(TYPEOID, on_catalog_change, 0);
	CacheRegisterSyscacheCallback(PROCOID, on_catalog_change, 0);
	CacheRegisterSyscacheCallback(NAMESPACEOID, on_catalog_change, 0);
	CacheRegisterSyscacheCallback(CONSTROID, on_catalog_change, 0);
	CacheRegisterSyscacheCallback(FOREIGNSERVEROID, on_catalog_change, 0);
	CacheRegisterSyscacheCallback(USERMAPPINGOID, on_catalog_change, 0);
}

static SinkPlan *
take_idle_plan(const Sink *sink)
{
	SinkPlan *found = NULL;
	ListCell *cell;

	foreach (cell, idle_plans)
	{
		SinkPlan *plan = lfirst(cell);
		bool current = plan->catalog_generation == catalog_generation;

		if (current && plan->sink_id != sink->id)
			continue;
		idle_plans = foreach_delete_current(idle_plans, cell);
		if (current && found == NULL && plan->revision == sink->revision)
			found = plan;
		else
			MemoryContextDelete(plan->context);
	}
	if (found != NULL)
		MemoryContextSetParent(found->context, CurrentMemoryContext);
	return found;
}

static void
find_deferrable_constraints(SinkPlan *plan)
{
	Rows rows = catalog_query(
		"SELECT string_agg(name, ', ') AS deferrable,"
		" string_agg(name, ', ') FILTER (WHERE condeferred) AS deferred"
		" FROM pg_constraint, format('%s.%I', connamespace::regnamespace, conname) name"
		" WHERE condeferrable AND oid IN (SELECT tgconstraint FROM pg_trigger"
		"  WHERE tgrelid IN (SELECT $1 UNION SELECT relid FROM pg_partition_tree($1)))",
		arg_datum(REGCLASSOID, plan->layout->relid));

	plan->deferrable = rows_text(rows, 0, "deferrable");
	plan->deferred = rows_text(rows, 0, "deferred");
}

static SinkPlan *
plan_compile(const Sink *sink, Relation table)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww plan", ALLOCSET_START_SMALL_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	SinkPlan *plan = palloc0(sizeof(SinkPlan));
	const Sink *current = sink_by_id(sink->id, NoLock);
	int level = guc_pin_conversion();

	/* While we waited for the table, a rename in it may have changed the settings. */
	if (current != NULL && current->target.relid == sink->target.relid)
		sink = current;
	plan->context = context;
	plan->sink_id = sink->id;
	plan->revision = sink->revision;
	plan->catalog_generation = catalog_generation;
	plan->layout = layout_build(table, sink);
	plan->mapping = mapping_compile(plan->layout, sink);
	guc_restore(level);
	plan->merger = merger_create(table, plan->layout, mapping_combines(plan->mapping));
	plan->shard = shard_compile(plan->layout, sink->shard);
	if (table->rd_rel->relhastriggers || table->rd_rel->relhassubclass)
		find_deferrable_constraints(plan);
	MemoryContextSwitchTo(outer);
	return plan;
}

static void
check_privileges(const Sink *sink, Relation table, AclMode needed)
{
	Oid owner = table->rd_rel->relowner;

	if (!has_privs_of_role(sink->owner, owner))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("the owner of sink \"%s\" no longer owns table \"%s\"", sink->name,
				   RelationGetRelationName(table)),
			errhint(
				"Run lww.alter_sink with owner => '%s', or make the sink's owner a member of that role.",
				GetUserNameFromId(owner, false)));
	if (pg_class_aclmask(RelationGetRelid(table), owner, needed, ACLMASK_ALL) != needed)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, RelationGetRelationName(table));
}

SinkPlan *
plan_open(const Sink *sink, LOCKMODE mode)
{
	Relation table;
	RoleSwitch caller;
	SinkPlan *plan;

	if (catalog_generation == 0)
		watch_catalogs();
	if (mode != AccessShareLock)
		PreventCommandIfReadOnly("a write to a sink");

	table = try_table_open(sink->target.relid, mode);
	if (table == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("the table of sink \"%s\" has been dropped", sink->name),
				errhint("Drop the sink, or give it another target."));
	if (OidIsValid(sink->target.tombstones))
		LockRelationOid(sink->target.tombstones, mode);
	check_privileges(sink, table,
					 mode == AccessShareLock ? ACL_SELECT
											 : ACL_SELECT | ACL_INSERT | ACL_UPDATE | ACL_DELETE);

	caller = role_become(table->rd_rel->relowner);
	plan = take_idle_plan(sink);
	if (plan == NULL)
		plan = plan_compile(sink, table);
	plan->sink = sink;
	plan->caller = caller;
	table_close(table, NoLock);
	return plan;
}

static void
set_constraints(const char *names, const char *mode)
{
	if (names != NULL)
		run_as_caller(psprintf("SET CONSTRAINTS %s %s", names, mode));
}

void
plan_begin_writing(const SinkPlan *plan)
{
	set_constraints(plan->deferrable, "IMMEDIATE");
}

void
plan_end_writing(const SinkPlan *plan)
{
	set_constraints(plan->deferred, "DEFERRED");
}

void
plan_recompile(SinkPlan *plan)
{
	MemoryContext outer = MemoryContextSwitchTo(plan->context);
	Relation table = table_open(plan->layout->relid, NoLock);
	SinkPlan *fresh = plan_compile(plan->sink, table);

	table_close(table, NoLock);
	plan->layout = fresh->layout;
	plan->mapping = fresh->mapping;
	plan->merger = fresh->merger;
	plan->shard = fresh->shard;
	MemoryContextSwitchTo(outer);
}

void
plan_close(SinkPlan *plan)
{
	MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);

	idle_plans = lappend(idle_plans, plan);
	MemoryContextSwitchTo(outer);
	MemoryContextSetParent(plan->context, TopMemoryContext);
	plan->sink = NULL;
	role_restore(plan->caller);
}
