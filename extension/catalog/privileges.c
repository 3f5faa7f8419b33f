/*
 * privileges.c
 *		Keeps the extension's tables and the tombstone tables private to their owners.
 *
 * They hold keys and records of tables that a role may not be allowed to read, so nobody is to
 * get at them through ALTER DEFAULT PRIVILEGES.  It is not enough to see to that where we create
 * them.  A restore creates tombstone tables by itself, and a dump of release 0.1 turns what came
 * from default privileges into plain GRANTs.  So an event trigger takes back whatever is given.
 *
 * Privileges are stored directly.  In an extension's script REVOKE would record the result as the
 * initial privileges, even of a tombstone table, and elsewhere it would fire event triggers.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "commands/event_trigger.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/privileges.h"
#include "catalog/query.h"
#include "catalog/role.h"
#include "catalog/version.h"

PG_FUNCTION_INFO_V1(lww_set_privileges);
PG_FUNCTION_INFO_V1(lww_keep_private);

/*
 * Replaces the privileges of a relation, or of one column if that is not 0.  NULL stands for the
 * built-in ones.  Returns false if it had those and keeps them.
 */
static bool
store_privileges(Oid relid, AttrNumber column, Acl *acl)
{
	Relation catalog =
		table_open(column == 0 ? RelationRelationId : AttributeRelationId, RowExclusiveLock);
	int field = column == 0 ? Anum_pg_class_relacl : Anum_pg_attribute_attacl;
	HeapTuple tuple =
		column == 0 ? SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid))
					: SearchSysCacheCopy2(ATTNUM, ObjectIdGetDatum(relid), Int16GetDatum(column));
	Datum value = PointerGetDatum(acl);
	bool has_none = acl == NULL;
	bool had_none;
	Datum old;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for column %d of relation %u", column, relid);
	old = heap_getattr(tuple, field, RelationGetDescr(catalog), &had_none);
	if (!had_none || !has_none)
	{
		Oid *old_roles;
		Oid *new_roles;
		int nold = aclmembers(had_none ? NULL : DatumGetAclP(old), &old_roles);
		int nnew = aclmembers(acl, &new_roles);

		tuple = heap_modify_tuple_by_cols(tuple, RelationGetDescr(catalog), 1, &field, &value,
										  &has_none);
		CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
		updateAclDependencies(RelationRelationId, relid, column, role_owner_of(relid), nold,
							  old_roles, nnew, new_roles);
		CommandCounterIncrement();
	}
	table_close(catalog, RowExclusiveLock);
	return !had_none || !has_none;
}

/* The lock keeps VACUUM from changing the relation's row of pg_class in place meanwhile. */
bool
privileges_reset(Oid relid)
{
	Relation relation = relation_open(relid, ShareUpdateExclusiveLock);
	bool had_others = false;

	for (int column = 0; column <= RelationGetNumberOfAttributes(relation); column++)
		had_others |= store_privileges(relid, (AttrNumber) column, NULL);
	relation_close(relation, NoLock);
	return had_others;
}

/*
 * Only the scripts have this function.  It takes the third argument from the second as
 * REVOKE ... CASCADE would.  A view keeps what users have granted on its columns.
 */
Datum
lww_set_privileges(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);
	Acl *acl = PG_ARGISNULL(1) ? NULL : PG_GETARG_ACL_P(1);
	const Acl *unwanted = PG_GETARG_ACL_P(2);

	LockRelationOid(relid, ShareUpdateExclusiveLock);
	for (int i = 0; acl != NULL && ARR_NDIM(unwanted) > 0 && i < ACL_NUM(unwanted); i++)
		acl = aclupdate(acl, &ACL_DAT(unwanted)[i], ACL_MODECHG_DEL, role_owner_of(relid),
						DROP_CASCADE);
	if (get_rel_relkind(relid) != RELKIND_VIEW)
		privileges_reset(relid);
	store_privileges(relid, 0, acl);
	PG_RETURN_VOID();
}

/* The relations that a GRANT or REVOKE names, but of whole schemas only those in ours. */
static List *
relations_granted_on(const GrantStmt *grant)
{
	List *relids = NIL;
	ListCell *cell;

	if (grant->objtype != OBJECT_TABLE && grant->objtype != OBJECT_SEQUENCE)
		return NIL;
	foreach (cell, grant->objects)
	{
		if (grant->targtype == ACL_TARGET_OBJECT)
			relids = lappend_oid(relids, RangeVarGetRelid(lfirst(cell), NoLock, true));
		else if (strcmp(strVal(lfirst(cell)), "lww") == 0)
		{
			QueryRows rows = catalog_run(
				"SELECT oid FROM pg_class WHERE relnamespace = 'lww'::regnamespace ORDER BY relname",
				NULL, 0);

			for (uint64 row = 0; row < rows.count; row++)
				relids = lappend_oid(relids, rows_oid(rows, row, "oid"));
		}
	}
	return relids;
}

static bool
is_private(Oid relid)
{
	char kind = get_rel_relkind(relid);

	return (kind == RELKIND_RELATION || kind == RELKIND_SEQUENCE) &&
		   get_rel_namespace(relid) == get_namespace_oid("lww", false);
}

/* An error would stop a restore. */
static void
warn_not_granted(Oid relid)
{
	ereport(
		WARNING, errcode(ERRCODE_WARNING_PRIVILEGE_NOT_GRANTED),
		errmsg("no privileges were granted for \"%s\", which is internal to lww_sink",
			   get_rel_name(relid)),
		errhint(
			"Use the views in the schema lww, and the function lww.tombstones. A role that makes dumps needs pg_read_all_data."));
}

/*
 * A dump can have one role pass on what another has given it.  If the first GRANT were only undone,
 * the second would fail, so both leave our tables out before they run.
 */
static void
leave_out_private(GrantStmt *grant)
{
	ListCell *cell;

	if (grant->targtype != ACL_TARGET_OBJECT ||
		(grant->objtype != OBJECT_TABLE && grant->objtype != OBJECT_SEQUENCE))
		return;
	foreach (cell, grant->objects)
	{
		Oid relid = RangeVarGetRelid(lfirst(cell), NoLock, true);

		if (!is_private(relid))
			continue;
		warn_not_granted(relid);
		grant->objects = foreach_delete_current(grant->objects, cell);
	}

	/* A list of tables must not be empty, but one of schemas can be. */
	if (grant->objects == NIL)
		grant->targtype = ACL_TARGET_ALL_IN_SCHEMA;
}

/* After a CREATE TABLE, a REVOKE, or a GRANT on the whole schema. */
static void
take_back(Node *statement)
{
	List *relids = NIL;
	ListCell *cell;

	if (IsA(statement, CreateStmt))
		relids =
			list_make1_oid(RangeVarGetRelid(((CreateStmt *) statement)->relation, NoLock, true));
	else if (IsA(statement, GrantStmt))
		relids = relations_granted_on((GrantStmt *) statement);

	foreach (cell, relids)
		if (is_private(lfirst_oid(cell)) && privileges_reset(lfirst_oid(cell)) &&
			IsA(statement, GrantStmt) && ((GrantStmt *) statement)->is_grant)
			warn_not_granted(lfirst_oid(cell));
}

Datum
lww_keep_private(PG_FUNCTION_ARGS)
{
	const EventTriggerData *trigger = (EventTriggerData *) fcinfo->context;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not called as an event trigger");
	if (version_script_is_running() || !version_is_current())
		PG_RETURN_VOID();
	if (strcmp(trigger->event, "ddl_command_start") != 0)
		take_back(trigger->parsetree);
	else if (IsA(trigger->parsetree, GrantStmt))
		leave_out_private((GrantStmt *) trigger->parsetree);
	PG_RETURN_VOID();
}
