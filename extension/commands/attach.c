/*
 * attach.c
 *		The event trigger for a table whose rows join a target's, as a partition or by inheritance.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"

#include "catalog/target_define.h"
#include "catalog/tombstone_table.h"
#include "pipeline/any_plan.h"
#include "rule/rules.h"
#include "store/newcomers.h"

PG_FUNCTION_INFO_V1(lww_follow_attach);

#define TARGETS_ABOVE                                                                              \
	"WITH RECURSIVE above (relid) AS (SELECT inhparent FROM pg_inherits WHERE inhrelid = $1"       \
	"  UNION SELECT inhparent FROM pg_inherits JOIN above ON inhrelid = relid)"                    \
	" SELECT t.id AS target_id, t.* FROM lww.target t WHERE relation IN (TABLE above)"

/* Only the rule knows when each column of a row was written. */
static void
clear_missed_columns(const Target *target, const SinkPlan *plan)
{
	if (plan == NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg(
				"table \"%s\" needs a sink to apply its deletes to rows that are made of patches",
				get_rel_name(target->relid)),
			errhint("First create a sink for it, or mend the one that it has."));
	if (plan->rule->clear_missed != NULL)
		plan->rule->clear_missed(plan);
}

/* They are applied as its sinks would, or as its last one would have. */
static void
apply_deletes(const Target *target, const SinkPlan *plan, Oid part)
{
	QueryRows rows = catalog_query(
		"SELECT coalesce(s.soft_delete, last_soft_delete) AS soft_delete, coalesce(s.mode, last_mode) AS mode"
		" FROM lww.target t LEFT JOIN lww.sink s ON target_id = t.id WHERE t.id = $1",
		arg_int4(target->id));
	bool takes_patches = false;

	for (uint64 row = 0; row < rows.count; row++)
	{
		char *mode = rows_text(rows, row, "mode");

		takes_patches |= mode != NULL && rule_named(mode)->mapping.leaves_absent_alone;
	}
	if (newcomers_apply_deletes(target, part, rows_text(rows, 0, "soft_delete"), takes_patches))
		clear_missed_columns(target, plan);
}

/* A constraint that waited for the commit would run as the caller, so a plan has it checked now. */
static void
admit_part(const Target *target, Oid part)
{
	SinkPlan *plan;

	if (!tombstone_table_exists(target))
		return;

	/* With this we see the deletes of every batch that has not seen the partition. */
	LockRelationOid(target->tombstones, ShareRowExclusiveLock);
	if (!target_remembers_deletes(target))
		return;
	plan = plan_open_any(target);
	if (plan != NULL)
		plan_begin_writing(plan);
	apply_deletes(target, plan, part);
	if (plan == NULL)
		return;
	plan_end_writing(plan);
	plan_close(plan);
}

/* The statement has locked the table that has this name. */
static void
follow_attach(const RangeVar *name)
{
	Arg part = arg_datum(OIDOID, RangeVarGetRelid(name, NoLock, true));
	QueryRows rows = catalog_read_any_version(TARGETS_ABOVE, &part, 1);

	/* While the catalog waits for its update, this refuses only what concerns a target. */
	if (rows.count > 0)
		rows = catalog_query(TARGETS_ABOVE, part);
	for (uint64 row = 0; row < rows.count; row++)
	{
		Target target = target_from_row(rows, row);

		admit_part(&target, DatumGetObjectId(part.datum.value));
	}
}

Datum
lww_follow_attach(PG_FUNCTION_ARGS)
{
	AlterTableStmt *alter;
	ListCell *cell;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not called as an event trigger");
	alter = (AlterTableStmt *) ((EventTriggerData *) fcinfo->context)->parsetree;
	foreach (cell, IsA(alter, AlterTableStmt) ? alter->cmds : NIL)
	{
		const AlterTableCmd *command = lfirst(cell);

		if (command->subtype == AT_AttachPartition)
			follow_attach(castNode(PartitionCmd, command->def)->name);
		else if (command->subtype == AT_AddInherit)
			follow_attach(alter->relation);
	}
	PG_RETURN_VOID();
}
