/*
 * attach.c
 *		The event trigger for a table whose rows join a target's, as a partition or by inheritance.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"

#include "store/newcomers.h"

PG_FUNCTION_INFO_V1(lww_follow_attach);

#define TARGETS_ABOVE                                                                              \
	"WITH RECURSIVE above (relid) AS (SELECT inhparent FROM pg_inherits WHERE inhrelid = $1"       \
	"  UNION SELECT inhparent FROM pg_inherits JOIN above ON inhrelid = relid)"                    \
	" SELECT t.id AS target_id, t.* FROM lww.target t WHERE relation IN (TABLE above)"

static char *
soft_delete_of(const Target *target)
{
	QueryRows rows = catalog_query(
		"SELECT coalesce(s.soft_delete, last_soft_delete) AS soft_delete"
		" FROM lww.target t LEFT JOIN lww.sink s ON target_id = t.id WHERE t.id = $1 LIMIT 1",
		arg_int4(target->id));

	return rows_text(rows, 0, "soft_delete");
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

		newcomers_apply_deletes(&target, DatumGetObjectId(part.datum.value),
								soft_delete_of(&target));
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
