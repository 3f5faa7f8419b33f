/*
 * target_define.c
 *		Makes and removes a table's entry in lww.target, as sinks come to it and go.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/layout_key.h"
#include "catalog/target_define.h"
#include "catalog/tombstone_table.h"
#include "compat.h"

static int32
target_create(Relation table, const Target *target)
{
	const Layout *layout = layout_identify(table, target);
	Oid tombstones = layout->nversions > 0 ? tombstone_table_create(table, layout) : InvalidOid;
	QueryRows rows =
		catalog_query("INSERT INTO lww.target (relation, tombstones, key_columns, version_columns)"
					  " VALUES ($1, $2, $3, $4) RETURNING id",
					  arg_datum(OIDOID, target->relid), arg_datum(OIDOID, tombstones),
					  arg_strings(target->key_columns), arg_strings(target->version_columns));

	tombstone_table_restore_dependencies(
		&(Target){.relid = target->relid, .tombstones = tombstones});
	return rows_int4(rows, 0, "id");
}

static bool
remembers_deletes(const Target *target)
{
	return tombstone_table_has_rows(target) ||
		   catalog_query(
			   "SELECT FROM lww.target WHERE id = $1 AND num_nonnulls(floor, horizon) > 0",
			   arg_int4(target->id))
				   .count > 0;
}

static void
target_remove(const Target *target)
{
	ObjectAddress tombstones;

	catalog_query("DELETE FROM lww.target WHERE id = $1", arg_int4(target->id));
	ObjectAddressSet(tombstones, RelationRelationId, target->tombstones);
	if (get_rel_name(target->tombstones) != NULL)
		performDeletion(&tombstones, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
}

static bool
same_names(List *a, List *b, bool in_order)
{
	if (list_length(a) != list_length(b))
		return false;
	for (int i = 0; i < list_length(a); i++)
		if (in_order ? strcmp(list_nth(a, i), list_nth(b, i)) != 0
					 : !strings_contain(b, list_nth(a, i)))
			return false;
	return true;
}

static bool
is_used_by_others(const Target *target, int32 sink_id)
{
	return catalog_query("SELECT FROM lww.sink WHERE target_id = $1 AND id <> $2",
						 arg_int4(target->id), arg_int4(sink_id))
			   .count > 0;
}

static void
check_replaceable(Relation table, const Target *stored, int32 sink_id)
{
	char *agreed =
		psprintf("The key is (%s) and the version is (%s).", names_to_sql(stored->key_columns),
				 names_to_sql(stored->version_columns));

	if (is_used_by_others(stored, sink_id))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("sinks of table \"%s\" must agree on its key and version",
				   RelationGetRelationName(table)),
			errdetail("%s", agreed),
			errhint(
				"For topics whose versions are unrelated, use two tables and a view that joins them."));
	if (remembers_deletes(stored))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg(
				"cannot change the key or version of table \"%s\" while it has tombstones, a horizon or a floor",
				RelationGetRelationName(table)),
			errdetail("%s", agreed),
			errhint("To give those up, drop the sink and create it again."));
}

void
target_check_owned(Oid relid)
{
	if (!object_ownercheck(RelationRelationId, relid, GetUserId()))
		aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(relid)),
					   get_rel_name(relid));
}

int32
target_attach(Oid relid, List *key_columns, List *version_columns, int32 sink_id)
{
	Target wanted = {
		.relid = relid, .key_columns = key_columns, .version_columns = version_columns};
	Relation table;
	QueryRows rows;

	target_check_owned(relid);

	/* This lock lets sinks go on writing, but keeps out another target_attach or target_release. */
	table = table_open(relid, ShareUpdateExclusiveLock);
	layout_check_table(table);
	if (key_columns == NIL)
		wanted.key_columns =
			version_columns != NIL ? layout_primary_key(table) : layout_event_key(table);

	rows = catalog_query("SELECT id AS target_id, * FROM lww.target WHERE relation = $1",
						 arg_datum(REGCLASSOID, relid));
	if (rows.count > 0)
	{
		Target stored = target_from_row(rows, 0);

		if (same_names(stored.key_columns, wanted.key_columns, false) &&
			same_names(stored.version_columns, version_columns, true) &&
			(version_columns == NIL || get_rel_name(stored.tombstones) != NULL))
			wanted.id = stored.id;
		else
		{
			layout_identify(table, &wanted);
			check_replaceable(table, &stored, sink_id);
			target_remove(&stored);
		}
	}
	if (wanted.id == 0)
		wanted.id = target_create(table, &wanted);
	table_close(table, NoLock);
	return wanted.id;
}

bool
target_inherit(int32 target_id, const Target *old)
{
	QueryRows rows = catalog_query("SELECT id AS target_id, * FROM lww.target WHERE id = $1",
								   arg_int4(target_id));
	Target heir = target_from_row(rows, 0);

	if (!OidIsValid(old->relid) || old->relid == heir.relid || !tombstone_table_exists(old) ||
		is_used_by_others(&heir, 0))
		return false;
	if (!tombstone_tables_match(old->tombstones, heir.tombstones))
	{
		if (remembers_deletes(old))
			ereport(
				ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the tombstones, floor or horizon of table \"%s\" do not fit table \"%s\"",
					   get_rel_name(old->relid), get_rel_name(heir.relid)),
				errhint("Create a new sink, which reads its topics from the start."));
		return false;
	}
	catalog_query(
		"UPDATE lww.target SET (floor, horizon, any_partial, epochs) = (SELECT floor, horizon, any_partial, epochs FROM lww.target WHERE id = $2) WHERE id = $1",
		arg_int4(heir.id), arg_int4(old->id));
	tombstone_table_copy(old->tombstones, heir.tombstones);
	return true;
}

void
target_release(const Target *target, bool inherited)
{
	if (OidIsValid(target->relid))
		LockRelationOid(target->relid, ShareUpdateExclusiveLock);
	if (is_used_by_others(target, 0))
		return;
	if (!inherited && tombstone_table_has_rows(target))
		ereport(NOTICE, errmsg("dropping the tombstones of table \"%s\" with its last sink",
							   get_rel_name(target->relid)));
	target_remove(target);
}
