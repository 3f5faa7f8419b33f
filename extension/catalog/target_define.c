/*
 * target_define.c
 *		Makes and removes a table's entry in lww.target, as sinks come to it and go.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/contents.h"
#include "catalog/former_sinks.h"
#include "catalog/layout_key.h"
#include "catalog/target_columns.h"
#include "catalog/target_define.h"
#include "catalog/tombstone_table.h"
#include "compat.h"

void
target_check_owned(Oid relid)
{
	if (!object_ownercheck(RelationRelationId, relid, GetUserId()))
		aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(relid)),
					   get_rel_name(relid));
}

void
target_lock(Oid relid)
{
	if (OidIsValid(relid))
		LockRelationOid(relid, ShareUpdateExclusiveLock);
}

Target *
target_of_table(Oid relid)
{
	QueryRows rows = catalog_query("SELECT id AS target_id, * FROM lww.target WHERE relation = $1",
								   arg_datum(REGCLASSOID, relid));
	Target *target;

	if (rows.count == 0 || !OidIsValid(relid))
		return NULL;
	target = palloc(sizeof(Target));
	*target = target_from_row(rows, 0);
	return target;
}

Target
target_by_id(int32 id)
{
	return target_from_row(
		catalog_query("SELECT id AS target_id, * FROM lww.target WHERE id = $1", arg_int4(id)), 0);
}

bool
target_has_other_sinks(const Target *target, int32 sink_id)
{
	return catalog_query("SELECT FROM lww.sink WHERE target_id = $1 AND id <> $2",
						 arg_int4(target->id), arg_int4(sink_id))
			   .count > 0;
}

bool
target_remembers_deletes(const Target *target)
{
	return tombstone_table_has_rows(target) ||
		   catalog_query(
			   "SELECT FROM lww.target WHERE id = $1 AND num_nonnulls(floor, horizon) > 0",
			   arg_int4(target->id))
				   .count > 0;
}

void
target_refuse_heir(const Target *target, const char *misfit, const char *detail)
{
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("what table \"%s\" remembers of its deletes does not fit %s",
			   get_rel_name(target->relid), misfit),
		errdetail("%s", detail),
		errhint("To give up its tombstones, floor and horizon, run SELECT lww.forget_table(%s);",
				quote_literal_cstr(table_to_sql(target->relid))));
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

static void
check_replaceable(const Target *stored, int32 sink_id)
{
	char *agreed =
		psprintf("The key is (%s) and the version is (%s).", names_to_sql(stored->key_columns),
				 names_to_sql(stored->version_columns));

	if (target_has_other_sinks(stored, sink_id))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("sinks of table \"%s\" must agree on its key and version",
				   get_rel_name(stored->relid)),
			errdetail("%s", agreed),
			errhint(
				"For topics whose versions are unrelated, use two tables and a view that joins them."));
	if (!target_remembers_deletes(stored))
		return;
	if (!target_has_other_sinks(stored, 0))
		target_refuse_heir(stored, "another key or version", agreed);
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg(
			"cannot change the key or version of table \"%s\" while it has tombstones, a horizon or a floor",
			get_rel_name(stored->relid)),
		errdetail("%s", agreed),
		errhint("To give those up, drop the sink with force => true, and create it again."));
}

/* Gives an entry its key and version, and an empty table for tombstones of that shape. */
static void
reshape(const Target *stored, const Target *wanted, Relation table, const Layout *layout)
{
	Oid tombstones;

	/* Epochs and offsets are about the version, and outlast a change of key. */
	if (!same_names(stored->version_columns, wanted->version_columns, true))
	{
		former_sinks_remove(stored);
		catalog_query("UPDATE lww.target SET epochs = DEFAULT WHERE id = $1", arg_int4(stored->id));
	}
	catalog_query("UPDATE lww.target SET tombstones = 0::oid WHERE id = $1", arg_int4(stored->id));
	tombstone_table_drop(stored);
	tombstones = layout->nversions > 0 ? tombstone_table_create(table, layout) : InvalidOid;
	catalog_query("UPDATE lww.target SET (tombstones, key_columns, version_columns, any_partial)"
				  " = ($2, $3, $4, false) WHERE id = $1",
				  arg_int4(stored->id), arg_datum(OIDOID, tombstones),
				  arg_strings(wanted->key_columns), arg_strings(wanted->version_columns));
	tombstone_table_restore_dependencies(
		&(Target){.relid = wanted->relid, .tombstones = tombstones});
}

static bool
has_shape(const Target *stored, const Target *wanted)
{
	return same_names(stored->key_columns, wanted->key_columns, false) &&
		   same_names(stored->version_columns, wanted->version_columns, true) &&
		   (wanted->version_columns == NIL || get_rel_name(stored->tombstones) != NULL);
}

static Target *
add_blank_entry(Oid relid)
{
	catalog_query("INSERT INTO lww.target (relation, tombstones, key_columns, version_columns)"
				  " VALUES ($1, 0::oid, '{}', '{}')",
				  arg_datum(OIDOID, relid));
	return target_of_table(relid);
}

int32
target_attach(Oid relid, List *key_columns, List *version_columns, int32 sink_id)
{
	Target wanted = {
		.relid = relid, .key_columns = key_columns, .version_columns = version_columns};
	Target *stored;
	Relation table;

	target_check_owned(relid);
	target_lock(relid);
	table = table_open(relid, NoLock);
	layout_check_table(table);
	if (key_columns == NIL)
		wanted.key_columns =
			version_columns != NIL ? layout_primary_key(table) : layout_event_key(table);

	stored = target_of_table(relid);
	if (stored == NULL)
		stored = add_blank_entry(relid);
	if (!has_shape(stored, &wanted))
	{
		const Layout *layout = layout_identify(table, &wanted);

		check_replaceable(stored, sink_id);
		reshape(stored, &wanted, table, layout);
	}
	table_close(table, NoLock);
	return stored->id;
}

void
target_release(const Sink *sink)
{
	Target target;

	target_lock(sink->target.relid);
	target = target_by_id(sink->target.id);
	if (target_has_other_sinks(&target, 0))
		return;
	if (OidIsValid(target.relid) &&
		(target_remembers_deletes(&target) || target.nepochs > 0 || former_sinks_exist(&target) ||
		 contents_exist(&target) || target_columns_matter(&target)))
		catalog_query("UPDATE lww.target SET (last_mode, last_soft_delete, last_first_sequence)"
					  " = ($2, $3, $4) WHERE id = $1",
					  arg_int4(target.id), arg_text(sink->mode), arg_text(sink->soft_delete),
					  arg_int8(sink->first_sequence));
	else
		target_remove(&target);
}

void
target_remove(const Target *target)
{
	former_sinks_remove(target);
	contents_remove(target);
	target_columns_remove(target);
	catalog_query("DELETE FROM lww.target WHERE id = $1", arg_int4(target->id));
	tombstone_table_drop(target);
}
