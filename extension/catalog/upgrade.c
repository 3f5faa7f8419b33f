/*
 * upgrade.c
 *		What the library does for the two ways from an older release: an update, and a restore.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "commands/event_trigger.h"
#include "nodes/makefuncs.h"
#include "parser/parse_type.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "catalog/sink.h"

PG_FUNCTION_INFO_V1(lww_wake_worker);
PG_FUNCTION_INFO_V1(lww_complete_signatures);

/* Only the update script has this function.  The owner's worker starts once the update commits. */
Datum
lww_wake_worker(PG_FUNCTION_ARGS)
{
	if (sink_changed_hook != NULL)
		sink_changed_hook(PG_GETARG_OID(0));
	PG_RETURN_VOID();
}

static bool
begins_with_types(FuncCandidateList function, List *type_names)
{
	ListCell *cell;

	foreach (cell, type_names)
		if (LookupTypeNameOid(NULL, lfirst(cell), true) !=
			function->args[foreach_current_index(cell)])
			return false;
	return true;
}

/* If the name leaves out only arguments that have defaults, adds their types to it. */
static void
complete_signature(ObjectWithArgs *name)
{
	int given = list_length(name->objargs);
	FuncCandidateList function =
		FuncnameGetCandidates(name->objname, given, NIL, false, true, false, true);
	MemoryContext outer;

	while (function != NULL && !begins_with_types(function, name->objargs))
		function = function->next;
	if (function == NULL || !OidIsValid(function->oid))
		return;

	/* An event trigger's memory is freed as it returns, before the statement reads the types. */
	outer = MemoryContextSwitchTo(GetMemoryChunkContext(name));
	for (int i = given; i < function->nargs; i++)
	{
		name->objargs = lappend(name->objargs, makeTypeNameFromOid(function->args[i], -1));
		name->objfuncargs = NIL;
	}
	MemoryContextSwitchTo(outer);
}

/*
 * A dump names a function by all the arguments that it had then.  If it has gained one since, the
 * dump's REVOKE would fail, and the restore would leave the function open to PUBLIC.  Keeping the
 * old signature beside the new would make calls ambiguous, so the statement is completed instead,
 * before it looks the function up.
 */
Datum
lww_complete_signatures(PG_FUNCTION_ARGS)
{
	GrantStmt *grant;
	ListCell *cell;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not called as an event trigger");
	grant = (GrantStmt *) ((EventTriggerData *) fcinfo->context)->parsetree;
	foreach (cell, IsA(grant, GrantStmt) ? grant->objects : NIL)
	{
		ObjectWithArgs *name = lfirst(cell);

		if (IsA(name, ObjectWithArgs) && !name->args_unspecified &&
			list_length(name->objname) == 2 && strcmp(strVal(linitial(name->objname)), "lww") == 0)
			complete_signature(name);
	}
	PG_RETURN_VOID();
}
