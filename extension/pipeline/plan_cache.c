/*
 * plan_cache.c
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

#include "catalog/layout_build.h"
#include "catalog/role.h"
#include "envelope/envelopes.h"
#include "pipeline/plan_cache.h"
#include "pipeline/taken_rows.h"
#include "pipeline/mapped_since.h"
#include "rule/rules.h"
#include "store/stores.h"

typedef struct CachedPlan
{
	SinkPlan plan;
	bool has_mapped_since;
	Streak streak;
	char *deferrable; /* the table's deferrable constraints, as SET CONSTRAINTS lists them */
	char *deferred;   /* those of them that are initially deferred */

	MemoryContext context;
	int32 sink_id;
	int64 revision;
	uint64 catalog_generation;
	RoleSwitch caller;
} CachedPlan;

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

static CachedPlan *
take_idle_plan(const Sink *sink)
{
	CachedPlan *found = NULL;
	ListCell *cell;

	foreach (cell, idle_plans)
	{
		CachedPlan *cached = lfirst(cell);
		bool current = cached->catalog_generation == catalog_generation;

		if (current && cached->sink_id != sink->id)
			continue;
		idle_plans = foreach_delete_current(idle_plans, cell);
		if (current && found == NULL && cached->revision == sink->revision)
			found = cached;
		else
			MemoryContextDelete(cached->context);
	}
	if (found != NULL)
		MemoryContextSetParent(found->context, CurrentMemoryContext);
	return found;
}

static void
find_deferrable_constraints(CachedPlan *cached)
{
	QueryRows rows = catalog_query(
		"SELECT string_agg(name, ', ') AS deferrable,"
		" string_agg(name, ', ') FILTER (WHERE condeferred) AS deferred"
		" FROM pg_constraint, format('%s.%I', connamespace::regnamespace, conname) name"
		" WHERE condeferrable AND oid IN (SELECT tgconstraint FROM pg_trigger"
		"  WHERE tgrelid IN (SELECT $1 UNION SELECT relid FROM pg_partition_tree($1)))",
		arg_datum(REGCLASSOID, cached->plan.layout->relid));

	cached->deferrable = rows_text(rows, 0, "deferrable");
	cached->deferred = rows_text(rows, 0, "deferred");
}

static bool
meets_placeholders(const Target *target)
{
	ListCell *cell;

	foreach (cell, sinks_of_target(target->id))
		if (envelope_named(((Sink *) lfirst(cell))->envelope)->has_placeholders)
			return true;
	return false;
}

static void
compile_stages(SinkPlan *plan, const Sink *sink, Relation table)
{
	const Rule *rule = plan->rule = rule_named(sink->mode);
	MappingNeeds needs = rule->mapping;
	Layout *layout;
	RoleSwitch outer = owner_enter(RelationGetRelid(table));

	guc_pin_conversion();
	plan->layout = layout =
		rule->merges_columns ? layout_build_merged(table, sink) : layout_build(table, sink);
	if (rule->check_table != NULL)
		rule->check_table(plan->layout);
	needs.arg = plan;
	plan->mapping = mapping_compile(plan->layout, sink, needs);
	owner_leave(outer);
	plan->meets_patches = mapping_makes_patches(plan->mapping) || meets_placeholders(&sink->target);
	for (int i = 0; i < layout->nmapped; i++)
		layout->columns[layout->mapped[i]].is_of_delivery =
			mapping_reads_delivery(plan->mapping, i);
	layout->version_is_offset = mapping_versions_by_offset_alone(plan->mapping);
	plan->store = store_choose(table, plan->layout, rule->store_use);
	plan->cascade = cascade_compile(table, plan->layout, taken_rows_keeper);
	plan->shard = shard_compile(plan->layout, sink->shard);
}

/* While we waited for the table's lock, a rename in it may have changed the settings. */
static void
compile(CachedPlan *cached, const Sink *sink, Relation table)
{
	MemoryContext outer = MemoryContextSwitchTo(cached->context);
	const Sink *current = sink_by_id(sink->id, NoLock);

	if (current != NULL && current->target.relid == sink->target.relid)
		sink = current;
	cached->sink_id = sink->id;
	cached->revision = sink->revision;
	compile_stages(&cached->plan, sink, table);
	if (table->rd_rel->relhastriggers || table->rd_rel->relhassubclass)
		find_deferrable_constraints(cached);
	MemoryContextSwitchTo(outer);
}

static CachedPlan *
create_plan(const Sink *sink, Relation table)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww plan", ALLOCSET_START_SMALL_SIZES);
	CachedPlan *cached = MemoryContextAllocZero(context, sizeof(CachedPlan));

	cached->context = context;
	cached->catalog_generation = catalog_generation;
	compile(cached, sink, table);
	return cached;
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

static void
load_mapped_since(CachedPlan *cached)
{
	cached->has_mapped_since = mapped_since_load(&cached->plan);
	cached->plan.is_newly_mapped = !cached->has_mapped_since;
}

SinkPlan *
plan_open(const Sink *sink, LOCKMODE mode)
{
	Relation table;
	RoleSwitch caller;
	CachedPlan *cached;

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
	cached = take_idle_plan(sink);
	if (cached == NULL)
		cached = create_plan(sink, table);
	cached->plan.sink = sink;
	cached->caller = caller;
	if (mode != AccessShareLock && !cached->has_mapped_since)
		load_mapped_since(cached);
	table_close(table, NoLock);
	return &cached->plan;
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
	set_constraints(((const CachedPlan *) plan)->deferrable, "IMMEDIATE");
}

void
plan_end_writing(const SinkPlan *plan)
{
	set_constraints(((const CachedPlan *) plan)->deferred, "DEFERRED");
}

/* What it replaces stays in memory, since edits that were made by it may still be in use. */
void
plan_recompile(SinkPlan *plan)
{
	Relation table = table_open(plan->layout->relid, NoLock);

	compile((CachedPlan *) plan, plan->sink, table);
	load_mapped_since((CachedPlan *) plan);
	table_close(table, NoLock);
}

Streak *
plan_streak(SinkPlan *plan)
{
	return &((CachedPlan *) plan)->streak;
}

void
plan_close(SinkPlan *plan)
{
	CachedPlan *cached = (CachedPlan *) plan;
	MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);

	idle_plans = lappend(idle_plans, cached);
	MemoryContextSwitchTo(outer);
	MemoryContextSetParent(cached->context, TopMemoryContext);
	plan->sink = NULL;
	role_restore(cached->caller);
}
