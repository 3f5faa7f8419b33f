/*
 * ddl_columns.c
 *		Follows the columns of a target as they are renamed, dropped and added.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/parsenodes.h"
#include "utils/builtins.h"

#include "catalog/ddl_columns.h"
#include "catalog/former_sinks.h"
#include "catalog/role.h"
#include "catalog/settings.h"
#include "catalog/tombstone_table.h"

/* SQL for a jsonb value with one member renamed, or without it if the new name is NULL. */
static char *
with_member_renamed(const char *object, const char *name, const char *new_name)
{
	if (new_name == NULL)
		return psprintf("%s - %s", object, name);
	return psprintf("%1$s - %2$s || jsonb_build_object(%3$s, %1$s -> %2$s)", object, name,
					quote_literal_cstr(new_name));
}

/* The partial rows and moved values in a tombstone table name their columns. */
static void
rename_in_tombstones(const Target *target, const char *old_name, const char *new_name)
{
	char *name = psprintf("text %s", quote_literal_cstr(old_name));
	const char *table;

	if (!tombstone_table_exists(target))
		return;
	table = table_to_sql(target->tombstones);
	owner_run(target->tombstones,
			  psprintf("UPDATE ONLY %s SET partial = %s WHERE partial ? %s", table,
					   with_member_renamed("partial", name, new_name), name));
	owner_run(
		target->tombstones,
		psprintf("UPDATE ONLY %s SET moved = (SELECT jsonb_agg(CASE WHEN m ? %s THEN %s ELSE m END)"
				 " FROM jsonb_array_elements(moved) m) WHERE moved IS NOT NULL",
				 table, name, with_member_renamed("m", name, new_name)));
}

static void
follow_rename(const Target *target, const RenameStmt *rename)
{
	Arg args[] = {arg_int4(target->id), arg_text(rename->subname), arg_text(rename->newname)};

	rename_in_tombstones(target, rename->subname, rename->newname);
	catalog_run("UPDATE lww.target SET key_columns = array_replace(key_columns, $2, $3),"
				" version_columns = array_replace(version_columns, $2, $3) WHERE id = $1",
				args, lengthof(args));
	catalog_run("UPDATE lww.queue SET key = key - $2 || jsonb_build_object($3, key -> $2)"
				" WHERE key ? $2 AND sink_id IN (" PAST_AND_PRESENT_SINKS ")",
				args, lengthof(args));
	settings_follow_rename(target, rename->subname, rename->newname);
}

/*
 * A renamed column goes on reading the field of its first name.  If another column gets that name,
 * nothing tells which of the two the field is meant for.
 */
static void
check_field_is_free(const Target *target, const char *name)
{
	QueryRows rows = catalog_query(
		"SELECT s.name, key, jsonb_build_object(key, nullif(value - 'field', '{}'))::text AS cure"
		" FROM lww.sink s, jsonb_each(columns), pg_attribute"
		" WHERE target_id = $1 AND value ->> 'field' = $3 AND key <> $3"
		" AND (NOT columns ? $3 OR columns -> $3 ->> 'field' <> $3) AND array_position(exclude || soft_delete, $3) IS NULL"
		" AND (attrelid, attname::text, attgenerated) = ($2, $3, '') AND attidentity <> 'a' ORDER BY s.id, key",
		arg_int4(target->id), arg_datum(OIDOID, target->relid), arg_text(name));

	if (rows.count > 0)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("sink \"%s\" already reads field \"%s\", into column \"%s\"",
				   rows_text(rows, 0, "name"), name, rows_text(rows, 0, "key")),
			errdetail("A renamed column reads the field of its first name."),
			errhint(
				"To leave the field to the new column, first run SELECT lww.alter_sink(%s, columns => %s); and put \"%s\" in exclude if it is to keep its values. To have both read the field, give it the field's path instead.",
				quote_literal_cstr(rows_text(rows, 0, "name")),
				quote_literal_cstr(rows_text(rows, 0, "cure")), rows_text(rows, 0, "key")));
}

static void
follow_commands(const Target *target, List *commands)
{
	ListCell *cell;

	settings_follow_drop(target);
	foreach (cell, commands)
	{
		const AlterTableCmd *command = lfirst(cell);

		/* Its values are removed, or a later column of that name would take them over. */
		if (command->subtype == AT_DropColumn)
			rename_in_tombstones(target, command->name, NULL);
		else if (command->subtype == AT_AddColumn)
			check_field_is_free(target, castNode(ColumnDef, command->def)->colname);
	}
}

void
ddl_follow_columns(const Target *target, Node *statement)
{
	if (IsA(statement, RenameStmt) && ((RenameStmt *) statement)->renameType == OBJECT_COLUMN)
	{
		follow_rename(target, (RenameStmt *) statement);
		check_field_is_free(target, ((RenameStmt *) statement)->newname);
	}
	else if (IsA(statement, AlterTableStmt))
		follow_commands(target, ((AlterTableStmt *) statement)->cmds);

	/* The fields that no column has taken are listed afresh, since some may have one now. */
	catalog_query(
		"DELETE FROM lww.sink_field WHERE sink_id IN (SELECT id FROM lww.sink WHERE target_id = $1)",
		arg_int4(target->id));
}
