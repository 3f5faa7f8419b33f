/*
 * module.c
 *		What the library sets up when it is loaded.
 *
 * Without shared_preload_libraries only the filter for the log is installed.  lww.apply works
 * then, but no worker runs.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "catalog/pg_database.h"
#include "commands/dbcommands.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/guc.h"

#include "catalog/sink.h"
#include "compat.h"
#include "kafka/log_filter.h"
#include "launcher.h"
#include "runtime/slots.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static ProcessUtility_hook_type next_utility_hook;

/* Returns the database in which the statement allows no other sessions, or NULL. */
static const char *
database_needed_alone(Node *statement)
{
	ListCell *cell;

	if (IsA(statement, DropdbStmt))
		return ((DropdbStmt *) statement)->dbname;
	if (IsA(statement, RenameStmt) && ((RenameStmt *) statement)->renameType == OBJECT_DATABASE)
		return ((RenameStmt *) statement)->subname;
	if (IsA(statement, CreatedbStmt))
		foreach (cell, ((CreatedbStmt *) statement)->options)
			if (strcmp(((DefElem *) lfirst(cell))->defname, "template") == 0 &&
				((DefElem *) lfirst(cell))->arg != NULL)
				return defGetString(lfirst(cell));
	if (IsA(statement, AlterDatabaseStmt))
		foreach (cell, ((AlterDatabaseStmt *) statement)->options)
			if (strcmp(((DefElem *) lfirst(cell))->defname, "tablespace") == 0)
				return ((AlterDatabaseStmt *) statement)->dbname;
	return NULL;
}

/*
 * Stops the workers in a database, since their sessions would make the statement fail.
 *
 * We first take the lock that the statement is about to take.  A new worker waits for that lock
 * while it connects, so none can start meanwhile.  If the statement fails, the lock is released
 * and the workers start again.
 */
static void
stop_workers_in(const char *name, LOCKMODE mode)
{
	Oid database = get_database_oid(name, true);

	if (!OidIsValid(database) || database == MyDatabaseId || RecoveryInProgress() ||
		!object_ownercheck(DatabaseRelationId, database, GetUserId()))
		return;
	LockSharedObject(DatabaseRelationId, database, 0, mode);
	slots_evict(database);
}

static void
process_utility(PlannedStmt *statement, const char *text, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *destination,
				QueryCompletion *completion)
{
	const char *database = database_needed_alone(statement->utilityStmt);

	if (database != NULL)
		stop_workers_in(database, IsA(statement->utilityStmt, CreatedbStmt) ? ShareLock
																			: AccessExclusiveLock);
	next_utility_hook(statement, text, read_only_tree, context, parameters, environment,
					  destination, completion);
}

void
_PG_init(void)
{
	log_filter_install_hooks();
	if (!process_shared_preload_libraries_in_progress || IsBinaryUpgrade)
		return;

	DefineCustomBoolVariable("lww.enabled", "Lets workers run sinks.",
							 "Turn it off in a copy of a server that should not read Kafka.",
							 &workers_enabled, true, PGC_SIGHUP, 0, NULL, NULL, NULL);
	MarkGUCPrefixReserved("lww");
	shmem_install_hooks();
	launcher_register();
	sink_changed_hook = slot_request_at_commit;
	next_utility_hook = ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = process_utility;
}
