/*
 * ddl.c
 *		Event triggers that keep the catalog true while users change their tables.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/former_sinks.h"
#include "catalog/offsets.h"
#include "catalog/parked_rows.h"
#include "catalog/role.h"
#include "catalog/settings.h"
#include "catalog/target_define.h"
#include "catalog/tombstone_table.h"
#include "catalog/version.h"

PG_FUNCTION_INFO_V1(lww_follow_drop);
PG_FUNCTION_INFO_V1(lww_follow_alter);

#define DROPPED_TABLES                                                                             \
	"WITH dropped AS (SELECT array_agg(objid) AS tables"                                           \
	" FROM pg_event_trigger_dropped_objects() WHERE object_type = 'table')"

/* A statement on a table also alters the tables that inherit from it. */
#define ALTERED_TABLES                                                                             \
	"WITH RECURSIVE altered(relid) AS ("                                                           \
	"  SELECT objid FROM pg_event_trigger_ddl_commands() WHERE classid = 'pg_class'::regclass"     \
	"  UNION SELECT inhrelid FROM pg_inherits JOIN altered ON inhparent = relid)"

/*
 * Can the statement be followed?  Not while the catalog waits for its update.  It is then refused
 * if the query finds a target that it concerns, since that target's entry would be left wrong.
 */
static bool
can_follow(FunctionCallInfo fcinfo, const char *concerned_targets)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not called as an event trigger");
	if (version_script_is_running())
		return false;
	if (version_is_current())
		return true;

	/* The query waits for an update that is under way, after which the check passes. */
	if (catalog_read_any_version(concerned_targets, NULL, 0).count == 0)
		return false;
	version_check();
	return true;
}

/* What a table remembers goes with it.  A restore that lacks the table leaves such an entry too. */
static void
remove_abandoned_targets(void)
{
	QueryRows rows =
		catalog_run("SELECT id AS target_id, * FROM lww.target t WHERE relation = 0::oid"
					" AND NOT EXISTS (SELECT FROM lww.sink WHERE target_id = t.id)"
					" FOR UPDATE SKIP LOCKED",
					NULL, 0);

	for (uint64 row = 0; row < rows.count; row++)
	{
		Target target = target_from_row(rows, row);

		target_remove(&target);
	}
}

/*
 * Clears the OIDs of dropped tables, which could come to mean other tables, and fails their sinks.
 * To lock the sinks now would invert the lock order, and the table's lock already stops them.
 */
Datum
lww_follow_drop(PG_FUNCTION_ARGS)
{
	QueryRows rows;

	if (!can_follow(fcinfo,
					DROPPED_TABLES " SELECT FROM lww.target, dropped"
								   " WHERE relation = ANY (tables) OR tombstones = ANY (tables)"))
		PG_RETURN_VOID();

	rows = catalog_run(
		DROPPED_TABLES
		", changed AS (UPDATE lww.target SET"
		"  relation = CASE WHEN relation <> ALL (tables) THEN relation::oid ELSE 0 END,"
		"  tombstones = CASE WHEN tombstones <> ALL (tables) THEN tombstones::oid ELSE 0 END"
		"  FROM dropped WHERE relation = ANY (tables) OR tombstones = ANY (tables) RETURNING id)"
		" SELECT s.id FROM lww.sink s JOIN changed ON changed.id = s.target_id",
		NULL, 0);

	for (uint64 row = 0; row < rows.count; row++)
	{
		Sink *sink = sink_by_id(rows_int4(rows, row, "id"), NoLock);

		if (sink == NULL)
			continue;
		sink_set_failed(
			sink,
			OidIsValid(sink->target.relid)
				? "the tombstone table has been dropped. Drop the sink with force => true, and create it again."
				: "the target table has been dropped. Drop the sink, or give it another target.");
		ereport(NOTICE, OidIsValid(sink->target.relid)
							? errmsg("sink \"%s\" has lost its tombstones, and stops", sink->name)
							: errmsg("sink \"%s\" has lost its table, and stops", sink->name));
	}
	remove_abandoned_targets();
	PG_RETURN_VOID();
}

/* Has the owner of a tombstone table put anything on it that can run code? */
static bool
carries_code(Oid tombstones)
{
	return catalog_query(
			   "SELECT FROM pg_constraint WHERE conrelid = $1 AND contype = 'c'"
			   " UNION ALL SELECT FROM pg_trigger WHERE tgrelid = $1"
			   " UNION ALL SELECT FROM pg_rewrite WHERE ev_class = $1"
			   " UNION ALL SELECT FROM pg_policy WHERE polrelid = $1"
			   " UNION ALL SELECT FROM pg_attrdef WHERE adrelid = $1"
			   " UNION ALL SELECT FROM pg_inherits WHERE $1 IN (inhparent, inhrelid)"
			   " UNION ALL SELECT FROM pg_statistic_ext WHERE stxrelid = $1 AND stxexprs IS NOT NULL"
			   " UNION ALL SELECT FROM pg_index WHERE indrelid = $1 AND num_nonnulls(indexprs, indpred) > 0"
			   " UNION ALL SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = $1"
			   "  AND (typtype = 'd' OR attname IN ('partial', 'moved') AND t.oid <> 'jsonb'::regtype)",
			   arg_datum(OIDOID, tombstones))
			   .count > 0;
}

/*
 * The tombstones go to the table's new owner.  Whoever takes over a table vouches for the code on
 * it, but has not seen what is on its tombstones.  So if there is any they stay with their owner,
 * and the sinks refuse to use them.
 */
static void
follow_owner(const Target *target)
{
	Oid owner = role_owner_of(target->relid);

	if (!tombstone_table_exists(target) || role_owner_of(target->tombstones) == owner)
		return;
	LockRelationOid(target->tombstones, AccessExclusiveLock);
	if (!has_privs_of_role(role_owner_of(target->tombstones), owner) &&
		carries_code(target->tombstones))
	{
		ereport(
			WARNING,
			errmsg("the tombstones of table \"%s\" keep their owner", get_rel_name(target->relid)),
			errdetail(
				"Their table has been given a constraint, a trigger or other code, which would run as the new owner."),
			errhint("If you trust that code, run ALTER TABLE %s OWNER TO %s;",
					table_to_sql(target->tombstones),
					quote_identifier(GetUserNameFromId(owner, false))));
		return;
	}

	/* As REASSIGN OWNED does it: this needs no privilege, and fires no event trigger. */
	ATExecChangeOwner(target->tombstones, owner, true, AccessExclusiveLock);
	CommandCounterIncrement();
}

/* A key or version column that the statement gives new values with USING, or NULL. */
static const char *
find_recomputed_column(const Target *target, Node *statement)
{
	ListCell *cell;

	foreach (cell, IsA(statement, AlterTableStmt) ? ((AlterTableStmt *) statement)->cmds : NIL)
	{
		AlterTableCmd *command = lfirst(cell);

		if (command->subtype == AT_AlterColumnType &&
			castNode(ColumnDef, command->def)->raw_default != NULL &&
			(strings_contain(target->key_columns, command->name) ||
			 strings_contain(target->version_columns, command->name)))
			return command->name;
	}
	return NULL;
}

/*
 * Gives the tombstones the new type of a key or version column, if that keeps every value as it
 * is.  After any other change of type the sink fails, and names the statement to adapt and run.
 */
static void
follow_widening(const Target *target)
{
	QueryRows rows = catalog_query(
		"SELECT format('ALTER TABLE %s ALTER %I TYPE %s', $2, old.attname, new.atttypid::regtype) AS statement"
		" FROM unnest($3) WITH ORDINALITY c(name, place), pg_attribute old, pg_attribute new"
		" WHERE (old.attrelid, old.attnum, new.attrelid, new.attname) = ($2, place, $1, name)"
		" AND (old.atttypid::regtype, new.atttypid::regtype) IN (VALUES ('int2'::regtype, 'int4'::regtype),"
		"  ('int2', 'int8'), ('int4', 'int8'), ('varchar', 'text'), ('text', 'varchar'))",
		arg_datum(REGCLASSOID, target->relid), arg_datum(REGCLASSOID, target->tombstones),
		arg_strings(list_concat_copy(target->key_columns, target->version_columns)));

	for (uint64 row = 0; row < rows.count && tombstone_table_exists(target); row++)
		tombstone_table_alter(target->tombstones, rows_text(rows, row, "statement"));
}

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

/* A dropped column's values are removed, or a later column of that name would take them over. */
static void
follow_dropped_columns(const Target *target, const AlterTableStmt *alter)
{
	ListCell *cell;

	foreach (cell, alter->cmds)
	{
		const AlterTableCmd *command = lfirst(cell);

		if (command->subtype == AT_DropColumn)
			rename_in_tombstones(target, command->name, NULL);
	}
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

/* The fields that no column has taken are listed afresh, since some may have one now. */
static void
follow_columns(const Target *target)
{
	settings_follow_drop(target);
	catalog_query(
		"DELETE FROM lww.sink_field WHERE sink_id IN (SELECT id FROM lww.sink WHERE target_id = $1)",
		arg_int4(target->id));
}

/*
 * A key of another type may hash to another worker.  No batch can be under way, since we have
 * the table locked; and one that waits for it will find that its offsets have moved.
 */
static void
follow_rehashing(const Target *target, const AlterTableStmt *alter)
{
	bool retypes_key = false;
	ListCell *cell;

	foreach (cell, alter->cmds)
		retypes_key |= lfirst_node(AlterTableCmd, cell)->subtype == AT_AlterColumnType &&
					   strings_contain(target->key_columns, lfirst_node(AlterTableCmd, cell)->name);
	foreach (cell, retypes_key ? sinks_of_target(target->id) : NIL)
	{
		if (((Sink *) lfirst(cell))->workers == 1)
			continue;
		offsets_level(lfirst(cell));
		sink_touch(lfirst(cell));
	}
}

/*
 * The sinks need no new revision for a change to their settings here.  Any change to a table makes
 * every process compile its plans again, from the settings as they are by then.
 */
Datum
lww_follow_alter(PG_FUNCTION_ARGS)
{
	Node *statement;
	QueryRows rows;

	if (!can_follow(fcinfo,
					ALTERED_TABLES " SELECT FROM lww.target WHERE relation IN (TABLE altered)"))
		PG_RETURN_VOID();
	statement = ((EventTriggerData *) fcinfo->context)->parsetree;

	rows = catalog_run(
		ALTERED_TABLES
		" SELECT id AS target_id, * FROM lww.target"
		" WHERE relation IN (TABLE altered) AND (tombstones <> 0::oid OR version_columns = '{}')",
		NULL, 0);
	for (uint64 row = 0; row < rows.count; row++)
	{
		Target target = target_from_row(rows, row);
		const char *recomputed = find_recomputed_column(&target, statement);

		if (IsA(statement, RenameStmt) && ((RenameStmt *) statement)->renameType == OBJECT_COLUMN)
		{
			follow_rename(&target, (RenameStmt *) statement);
			target.key_columns = lappend(target.key_columns, ((RenameStmt *) statement)->newname);
		}
		else if (recomputed != NULL && OidIsValid(target.tombstones))
			ereport(WARNING,
					errmsg("the tombstones of table \"%s\" keep their old values for column \"%s\"",
						   get_rel_name(target.relid), recomputed),
					errhint("Make the same change in table %s, and to any floor.",
							table_to_sql(target.tombstones)));
		else
			follow_widening(&target);
		if (IsA(statement, AlterTableStmt))
		{
			follow_dropped_columns(&target, (AlterTableStmt *) statement);
			follow_rehashing(&target, (AlterTableStmt *) statement);
		}
		parked_rows_follow(&target, statement);
		follow_columns(&target);
		follow_owner(&target);
	}
	PG_RETURN_VOID();
}
