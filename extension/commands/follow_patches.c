/*
 * follow_patches.c
 *		Event triggers that keep what a table has aside in step with its columns and their types.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "commands/tablecmds.h"
#include "nodes/makefuncs.h"
#include "parser/parse_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/ddl_spellings.h"
#include "catalog/ddl_values.h"
#include "catalog/role.h"
#include "catalog/target_columns.h"
#include "catalog/target_define.h"
#include "catalog/tombstone_table.h"
#include "catalog/version.h"
#include "pipeline/any_plan.h"
#include "rule/rules.h"

PG_FUNCTION_INFO_V1(lww_prepare_patches);
PG_FUNCTION_INFO_V1(lww_follow_patches);

/* NULL while the catalog waits for its update.  lww_follow_alter then refuses what matters. */
static Node *
statement_to_follow(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not called as an event trigger");
	if (version_script_is_running() || !version_is_current())
		return NULL;
	return ((EventTriggerData *) fcinfo->context)->parsetree;
}

static bool
has_command(const AlterTableStmt *alter, AlterTableType type)
{
	ListCell *cell;

	foreach (cell, alter->cmds)
		if (lfirst_node(AlterTableCmd, cell)->subtype == type)
			return true;
	return false;
}

/*
 * A statement on a table also alters the tables that inherit from it.  Those may be thousands, so
 * they are looked up all at once.
 */
static List *
targets_under(Oid relid, LOCKMODE mode)
{
	ArrayBuildState *tables = initArrayResult(OIDOID, CurrentMemoryContext, false);
	List *targets = NIL;
	QueryRows rows;
	ListCell *cell;

	foreach (cell, OidIsValid(relid) ? find_all_inheritors(relid, mode, NULL) : NIL)
		accumArrayResult(tables, ObjectIdGetDatum(lfirst_oid(cell)), false, OIDOID,
						 CurrentMemoryContext);
	rows = catalog_query(
		"SELECT id AS target_id, * FROM lww.target WHERE relation::oid = ANY ($1) ORDER BY id",
		arg_datum(OIDARRAYOID, makeArrayResult(tables, CurrentMemoryContext)));
	for (uint64 row = 0; row < rows.count; row++)
	{
		Target *target = palloc(sizeof(Target));

		*target = target_from_row(rows, row);
		targets = lappend(targets, target);
	}
	return targets;
}

/* This checks the caller's rights, and takes its locks, just as the statement is about to. */
Datum
lww_prepare_patches(PG_FUNCTION_ARGS)
{
	AlterTableStmt *alter = (AlterTableStmt *) statement_to_follow(fcinfo);
	LOCKMODE mode;
	ListCell *target;
	ListCell *command;

	if (alter == NULL || !IsA(alter, AlterTableStmt) ||
		!(has_command(alter, AT_AddColumn) || has_command(alter, AT_AlterColumnType)))
		PG_RETURN_VOID();
	mode = AlterTableGetLockLevel(alter->cmds);
	foreach (target, targets_under(AlterTableLookupRelation(alter, mode), mode))
	{
		target_columns_before_change(lfirst(target));
		foreach (command, alter->cmds)
			if (lfirst_node(AlterTableCmd, command)->subtype == AT_AlterColumnType)
				ddl_convert_values(lfirst(target), lfirst(command));
	}
	PG_RETURN_VOID();
}

static void
explain_admission(void *arg)
{
	const Target *target = arg;

	errcontext("inserting the rows that have waited aside for table \"%s\"",
			   get_rel_name(target->relid));
	if (ERRCODE_TO_CATEGORY(geterrcode()) == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION)
		errhint("Send a patch that mends the row, or give up its key with lww.forget.");
}

/*
 * If no sink fits the table just now, that is for its own error to say, and the statement may be a
 * step towards mending it.
 */
static void
admit_rows(const Target *target)
{
	ErrorContextCallback context = {error_context_stack, explain_admission, (void *) target};
	SinkPlan *plan = tombstone_table_has_waiting_patches(target) ? plan_open_any(target) : NULL;

	if (plan == NULL)
		return;
	error_context_stack = &context;
	plan_begin_writing(plan);
	if (plan->rule->admit_rows != NULL)
		plan->rule->admit_rows(plan);
	plan_end_writing(plan);
	error_context_stack = context.previous;
	plan_close(plan);
}

/* The new name is NULL if the column has been dropped.  omissions.c describes the notes. */
static void
rename_column(const Target *target, const char *old_name, const char *new_name)
{
	char *name = psprintf("text %s", quote_literal_cstr(old_name));
	char *note = psprintf("(partial -> '') - %s", name);

	target_columns_rename(target, old_name, new_name);
	if (!tombstone_table_exists(target))
		return;
	if (new_name != NULL)
		note = psprintf("%s || jsonb_build_object(%s, partial -> '' -> %s)", note,
						quote_literal_cstr(new_name), name);
	owner_run(target->tombstones,
			  psprintf("UPDATE ONLY %s SET partial = partial || jsonb_build_object('', %s)"
					   " WHERE partial -> '' ? %s",
					   table_to_sql(target->tombstones), note, name));
}

/* A table without sinks learns of its new columns when it gets one. */
static void
follow_commands(const Target *target, const AlterTableStmt *alter)
{
	List *sinks = has_command(alter, AT_AddColumn) ? sinks_of_target(target->id) : NIL;
	ListCell *cell;

	foreach (cell, alter->cmds)
		if (lfirst_node(AlterTableCmd, cell)->subtype == AT_DropColumn)
			rename_column(target, lfirst_node(AlterTableCmd, cell)->name, NULL);
	if (sinks != NIL)
		target_columns_after_change(
			target, rule_named(((Sink *) linitial(sinks))->mode)->mapping.leaves_absent_alone);
	if (has_command(alter, AT_DropNotNull) || has_command(alter, AT_ColumnDefault) ||
		has_command(alter, AT_DropColumn) || has_command(alter, AT_AlterColumnType) ||
		has_command(alter, AT_AddIdentity) || has_command(alter, AT_DropConstraint))
		admit_rows(target);
}

/* A domain may be the base of others. */
static void
follow_domain(const AlterDomainStmt *alter)
{
	QueryRows rows = catalog_query(
		"WITH RECURSIVE domains (type) AS (SELECT $1 UNION SELECT oid FROM pg_type JOIN domains ON typbasetype = type)"
		" SELECT id AS target_id, * FROM lww.target WHERE any_partial"
		" AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = relation AND atttypid IN (TABLE domains)) ORDER BY id",
		arg_datum(OIDOID, typenameTypeId(NULL, makeTypeNameFromNameList(alter->typeName))));

	for (uint64 row = 0; row < rows.count; row++)
	{
		Target target = target_from_row(rows, row);

		admit_rows(&target);
	}
}

/* It fires after lww_follow_alter, by its name, so the sinks' settings fit the table again. */
Datum
lww_follow_patches(PG_FUNCTION_ARGS)
{
	Node *statement = statement_to_follow(fcinfo);
	const AlterTableStmt *alter = (AlterTableStmt *) statement;
	const RenameStmt *rename = (RenameStmt *) statement;
	ListCell *cell;

	if (statement == NULL)
		PG_RETURN_VOID();
	ddl_follow_spellings(statement);
	if (IsA(statement, AlterDomainStmt))
		follow_domain((AlterDomainStmt *) statement);
	else if (IsA(statement, AlterTableStmt))
		foreach (cell, targets_under(RangeVarGetRelid(alter->relation, NoLock, true), NoLock))
			follow_commands(lfirst(cell), alter);
	else if (IsA(statement, RenameStmt) && rename->renameType == OBJECT_COLUMN)
		foreach (cell, targets_under(RangeVarGetRelid(rename->relation, NoLock, true), NoLock))
			rename_column(lfirst(cell), rename->subname, rename->newname);
	PG_RETURN_VOID();
}
