/*
 * parked_rows.c
 *		Keeps the rows in lww.parked in step with their table's columns.
 *
 * A record is mapped afresh at each retry.  But a row that a foreign key has taken has its values
 * under the names that the columns had then, and in their units.
 */
#include "postgres.h"

#include "nodes/parsenodes.h"
#include "utils/lsyscache.h"

#include "catalog/parked_rows.h"

#define HAS_COLUMN "taken_row ? $2 AND sink_id IN (SELECT id FROM lww.sink WHERE target_id = $1)"

static void
refuse_recomputing(const Target *target, const char *column)
{
	if (catalog_query("SELECT FROM lww.parked_record WHERE " HAS_COLUMN " LIMIT 1",
					  arg_int4(target->id), arg_text(column))
			.count > 0)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot compute column \"%s\" anew while rows of table \"%s\" are parked",
				   column, get_rel_name(target->relid)),
			errdetail(
				"A foreign key has taken them, and they would come back with their old values."),
			errhint(
				"They are those in lww.parked that have a taken_row. Let them land with lww.retry, or give them up with lww.discard."));
}

static void
follow_command(const Target *target, const AlterTableCmd *command)
{
	if (command->subtype == AT_DropColumn)
		catalog_query("UPDATE lww.parked_record SET taken_row = taken_row - $2 WHERE " HAS_COLUMN,
					  arg_int4(target->id), arg_text(command->name));
	else if (command->subtype == AT_AlterColumnType &&
			 castNode(ColumnDef, command->def)->raw_default != NULL)
		refuse_recomputing(target, command->name);
}

void
parked_rows_follow(const Target *target, Node *statement)
{
	const RenameStmt *rename = (RenameStmt *) statement;
	ListCell *cell;

	if (IsA(statement, RenameStmt) && rename->renameType == OBJECT_COLUMN)
		catalog_query("UPDATE lww.parked_record"
					  " SET taken_row = taken_row - $2 || jsonb_build_object($3, taken_row -> $2)"
					  " WHERE " HAS_COLUMN,
					  arg_int4(target->id), arg_text(rename->subname), arg_text(rename->newname));
	foreach (cell, IsA(statement, AlterTableStmt) ? ((AlterTableStmt *) statement)->cmds : NIL)
		follow_command(target, lfirst(cell));
}
