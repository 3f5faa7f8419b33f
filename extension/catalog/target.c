/*
 * target.c
 *		What the sinks of one table share: its key, its version and its tombstones.
 *
 * The tombstones are in an ordinary table in our schema, owned by the target's owner:
 *
 *		key_1, ..., version_1, ..., deleted_at
 *
 * It is not a member of the extension, so pg_dump keeps its rows.  Its columns have the types
 * and collations by which the target compares keys and versions, with domains left out.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_class.h"
#include "commands/defrem.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/layout.h"
#include "catalog/role.h"
#include "catalog/target.h"

Target
target_from_row(Rows rows, uint64 row)
{
	return (Target){
		.id = rows_int4(rows, row, "target_id"),
		.relid = rows_oid(rows, row, "relation"),
		.tombstones = rows_oid(rows, row, "tombstones"),
		.key_columns = rows_strings(rows, row, "key_columns"),
		.version_columns = rows_strings(rows, row, "version_columns"),
	};
}

static void
append_columns(StringInfo sql, const char *prefix, const SortColumn *columns, int count)
{
	for (int i = 0; i < count; i++)
		appendStringInfo(sql, "%s_%d %s, ", prefix, i + 1, sort_column_type_sql(&columns[i]));
}

static void
drop_along_with(Oid relid, Oid other)
{
	ObjectAddress depender;
	ObjectAddress referenced;

	ObjectAddressSet(depender, RelationRelationId, relid);
	ObjectAddressSet(referenced, RelationRelationId, other);
	recordDependencyOn(&depender, &referenced, DEPENDENCY_AUTO);
}

void
target_restore_dependencies(const Target *target)
{
	if (!OidIsValid(target->relid) || !OidIsValid(target->tombstones) ||
		catalog_query(
			"SELECT FROM pg_depend WHERE (classid, objid, refobjid) = ('pg_class'::regclass, $1, $2)",
			arg_datum(OIDOID, target->tombstones), arg_datum(OIDOID, target->relid))
				.count > 0)
		return;
	drop_along_with(target->tombstones, target->relid);
	drop_along_with(target->tombstones, catalog_relid("target"));
}

static Oid
create_tombstone_table(Relation table, const Layout *layout)
{
	char *name = ChooseRelationName(RelationGetRelationName(table), NULL, "tombstones",
									get_namespace_oid("lww", false), false);
	const char *quoted = quote_qualified_identifier("lww", name);
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "CREATE TABLE %s (", quoted);
	append_columns(&sql, "key", layout->keys, layout->nkeys);
	append_columns(&sql, "version", layout->versions, layout->nversions);
	appendStringInfoString(&sql, "deleted_at timestamptz NOT NULL, PRIMARY KEY (key_1");
	for (int i = 1; i < layout->nkeys; i++)
		appendStringInfo(&sql, ", key_%d", i + 1);
	appendStringInfo(&sql, ")) USING heap; ALTER TABLE %s OWNER TO %s", quoted,
					 quote_identifier(GetUserNameFromId(table->rd_rel->relowner, false)));
	catalog_utility(sql.data);

	CommandCounterIncrement();
	return catalog_relid(name);
}

static int32
target_create(Relation table, const Target *target)
{
	Oid tombstones = create_tombstone_table(table, layout_identify(table, target));
	Rows rows =
		catalog_query("INSERT INTO lww.target (relation, tombstones, key_columns, version_columns)"
					  " VALUES ($1, $2, $3, $4) RETURNING id",
					  arg_datum(REGCLASSOID, target->relid), arg_datum(REGCLASSOID, tombstones),
					  arg_strings(target->key_columns), arg_strings(target->version_columns));

	target_restore_dependencies(&(Target){.relid = target->relid, .tombstones = tombstones});
	return rows_int4(rows, 0, "id");
}

static bool
has_tombstones(const Target *target)
{
	Relation tombstones = try_table_open(target->tombstones, AccessShareLock);
	TableScanDesc scan;
	TupleTableSlot *slot;
	Snapshot snapshot;
	bool found;

	if (tombstones == NULL)
		return false;
	snapshot = RegisterSnapshot(GetLatestSnapshot());
	slot = table_slot_create(tombstones, NULL);
	scan = table_beginscan(tombstones, snapshot, 0, NULL);
	found = table_scan_getnextslot(scan, ForwardScanDirection, slot);
	table_endscan(scan);
	ExecDropSingleTupleTableSlot(slot);
	UnregisterSnapshot(snapshot);
	table_close(tombstones, NoLock);
	return found;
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
	if (has_tombstones(stored) ||
		catalog_query("SELECT FROM lww.target WHERE id = $1 AND num_nonnulls(floor, horizon) > 0",
					  arg_int4(stored->id))
				.count > 0)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg(
				"cannot change the key or version of table \"%s\" while it has tombstones, a horizon or a floor",
				RelationGetRelationName(table)),
			errdetail("%s", agreed),
			errhint("To give those up, drop the sink and create it again."));
}

/* They would write the same rows, but have tombstones and buckets of their own. */
static void
check_no_relative_has_sink(Oid relid)
{
	Rows rows = catalog_query(
		"SELECT relation::text FROM lww.target WHERE relation <> $1 AND relation IN ("
		" SELECT relid FROM pg_partition_tree($1) UNION SELECT relid FROM pg_partition_ancestors($1))",
		arg_datum(REGCLASSOID, relid));

	if (rows.count > 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("table \"%s\" shares rows with %s, which has a sink", get_rel_name(relid),
					   rows_text(rows, 0, "relation")),
				errhint("Give both sinks the same target."));
}

int32
target_attach(Oid relid, List *key_columns, List *version_columns, int32 sink_id)
{
	Target wanted = {
		.relid = relid, .key_columns = key_columns, .version_columns = version_columns};
	Relation table;
	Rows rows;

	if (!pg_class_ownercheck(relid, GetUserId()))
		aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(relid)),
					   get_rel_name(relid));

	/* This lock lets writers through, but not another attach or release. */
	table = table_open(relid, ShareUpdateExclusiveLock);
	layout_check_table(table);
	check_no_relative_has_sink(relid);
	if (key_columns == NIL)
		wanted.key_columns = layout_primary_key(table);

	rows = catalog_query("SELECT id AS target_id, * FROM lww.target WHERE relation = $1",
						 arg_datum(REGCLASSOID, relid));
	if (rows.count > 0)
	{
		Target stored = target_from_row(rows, 0);

		if (same_names(stored.key_columns, wanted.key_columns, false) &&
			same_names(stored.version_columns, version_columns, true) &&
			get_rel_name(stored.tombstones) != NULL)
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

static bool
have_same_shape(Oid left, Oid right)
{
	return catalog_query(
			   "SELECT DISTINCT array_agg((attname, atttypid, attcollation)::text ORDER BY attnum)"
			   " FROM pg_attribute WHERE attrelid IN ($1, $2) AND attnum > 0 GROUP BY attrelid",
			   arg_datum(OIDOID, left), arg_datum(OIDOID, right))
			   .count == 1;
}

bool
target_inherit(int32 target_id, const Target *old)
{
	Rows rows = catalog_query("SELECT id AS target_id, * FROM lww.target WHERE id = $1",
							  arg_int4(target_id));
	Target heir = target_from_row(rows, 0);
	int settings_level;

	if (!OidIsValid(old->relid) || !OidIsValid(old->tombstones) || old->relid == heir.relid ||
		is_used_by_others(&heir, 0))
		return false;
	if (!have_same_shape(old->tombstones, heir.tombstones))
	{
		if (has_tombstones(old))
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("the tombstones of table \"%s\" do not fit table \"%s\"",
						   get_rel_name(old->relid), get_rel_name(heir.relid)),
					errhint("Create a new sink, which reads its topics from the start."));
		return false;
	}
	catalog_query(
		"UPDATE lww.target SET (floor, horizon) = (SELECT floor, horizon FROM lww.target WHERE id = $2) WHERE id = $1",
		arg_int4(heir.id), arg_int4(old->id));

	/* As the caller, who must not be made to run a policy.  The new table has no code on it yet. */
	settings_level = NewGUCNestLevel();
	settings_pin("row_security", "off");
	SPI_connect();
	if (SPI_execute(psprintf("INSERT INTO %s TABLE ONLY %s", table_to_sql(heir.tombstones),
							 table_to_sql(old->tombstones)),
					false, 0) != SPI_OK_INSERT)
		elog(ERROR, "could not copy tombstones");
	SPI_finish();
	settings_restore(settings_level);
	return true;
}

void
target_release(const Target *target, bool inherited)
{
	if (OidIsValid(target->relid))
		LockRelationOid(target->relid, ShareUpdateExclusiveLock);
	if (is_used_by_others(target, 0))
		return;
	if (!inherited && has_tombstones(target))
		ereport(NOTICE, errmsg("dropping the tombstones of table \"%s\" with its last sink",
							   get_rel_name(target->relid)));
	target_remove(target);
}
