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

#include "catalog/ddl.h"
#include "catalog/ddl_columns.h"
#include "catalog/ddl_types.h"
#include "catalog/parked_rows.h"
#include "catalog/role.h"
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

bool
ddl_can_follow(FunctionCallInfo fcinfo, const char *concerned_targets)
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

static void
fail_sink(const Sink *sink)
{
	if (OidIsValid(sink->target.relid))
	{
		sink_set_failed(
			sink,
			"the tombstone table has been dropped. Drop the sink with force => true, and create it again.");
		ereport(NOTICE, errmsg("sink \"%s\" has lost its tombstones, and stops", sink->name));
		return;
	}
	sink_set_failed(sink,
					"the target table has been dropped. Drop the sink, or give it another target.");
	ereport(NOTICE, errmsg("sink \"%s\" has lost its table, and stops", sink->name));
}

/*
 * Clears the OIDs of dropped tables, which could come to mean other tables, and fails their sinks.
 * To lock the sinks now would invert the lock order, and the table's lock already stops them.
 */
Datum
lww_follow_drop(PG_FUNCTION_ARGS)
{
	QueryRows rows;

	if (!ddl_can_follow(fcinfo, DROPPED_TABLES
						" SELECT FROM lww.target, dropped"
						" WHERE relation = ANY (tables) OR tombstones = ANY (tables)"))
		PG_RETURN_VOID();

	rows = catalog_run(
		DROPPED_TABLES
		" UPDATE lww.target SET"
		"  relation = CASE WHEN relation <> ALL (tables) THEN relation::oid ELSE 0 END,"
		"  tombstones = CASE WHEN tombstones <> ALL (tables) THEN tombstones::oid ELSE 0 END"
		"  FROM dropped WHERE relation = ANY (tables) OR tombstones = ANY (tables) RETURNING id AS target_id, target.*",
		NULL, 0);

	for (uint64 row = 0; row < rows.count; row++)
	{
		Target target = target_from_row(rows, row);
		List *sinks = sinks_of_target(target.id);
		ListCell *cell;

		foreach (cell, sinks)
			fail_sink(lfirst(cell));

		/* What a table remembers goes with it. */
		if (sinks == NIL && !OidIsValid(target.relid))
			target_remove(&target);
	}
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

/*
 * The sinks need no new revision for a change to their settings here.  Any change to a table makes
 * every process compile its plans again, from the settings as they are by then.
 */
Datum
lww_follow_alter(PG_FUNCTION_ARGS)
{
	Node *statement;
	QueryRows rows;

	if (!ddl_can_follow(fcinfo,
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

		if (IsA(statement, AlterTableStmt))
			ddl_follow_types(&target, ((AlterTableStmt *) statement)->cmds);
		ddl_follow_columns(&target, statement);
		parked_rows_follow(&target, statement);
		tombstone_table_follow_place(&target);
		follow_owner(&target);
	}
	PG_RETURN_VOID();
}
