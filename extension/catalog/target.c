/*
 * target.c
 *		What the sinks of one table share: its key, its version and its tombstones.
 *
 * The tombstones are in an ordinary table in our schema, owned by the target's owner:
 *
 *		key_1, ..., version_1, ..., deleted_at, partial, moved
 *
 * It is not a member of the extension, so pg_dump keeps its rows.  Its columns have the types
 * and collations by which the target compares keys and versions; for a domain, its base type.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/toasting.h"
#include "commands/comment.h"
#include "commands/defrem.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "parser/parse_utilcmd.h"
#include "parser/parser.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/layout.h"
#include "catalog/privileges.h"
#include "catalog/role.h"
#include "catalog/target.h"
#include "compat.h"

Target
target_from_row(Rows rows, uint64 row)
{
	ArrayType *epochs = DatumGetArrayTypePCopy(rows_datum(rows, row, "epochs").value);

	return (Target){
		.id = rows_int4(rows, row, "target_id"),
		.epochs = (TimestampTz *) ARR_DATA_PTR(epochs),
		.nepochs = ArrayGetNItems(ARR_NDIM(epochs), ARR_DIMS(epochs)),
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

/*
 * Carries out a CREATE TABLE that has a primary key, for an owner who may not create anything in
 * our schema.  So the catalog's owner does it, and not as a statement, which would fire event
 * triggers as a superuser.  No code of the columns' types runs, since there are no rows.
 */
static Oid
define_table(const char *sql, Oid owner)
{
	RoleSwitch outer = owner_enter(catalog_relid("target"));
	RawStmt *parsed = linitial(raw_parser(sql, RAW_PARSE_DEFAULT));
	List *steps = transformCreateStmt(castNode(CreateStmt, parsed->stmt), sql);
	Oid relid = DefineRelation(linitial_node(CreateStmt, steps), RELKIND_RELATION, owner, NULL, sql)
					.objectId;

	CommandCounterIncrement();
	NewRelationCreateToastTable(relid, (Datum) 0);
	DefineIndex(relid, lsecond_node(IndexStmt, steps), InvalidOid, InvalidOid, InvalidOid, -1,
				false, false, false, false, true);
	CommandCounterIncrement();
	owner_leave(outer);
	return relid;
}

static Oid
create_tombstone_table(Relation table, const Layout *layout)
{
	char *name = ChooseRelationName(RelationGetRelationName(table), NULL, "tombstones",
									get_namespace_oid("lww", false), false);
	const char *quoted = quote_qualified_identifier("lww", name);
	StringInfoData sql;
	Oid relid;

	initStringInfo(&sql);
	appendStringInfo(&sql, "CREATE TABLE %s (", quoted);
	append_columns(&sql, "key", layout->keys, layout->nkeys);
	append_columns(&sql, "version", layout->versions, layout->nversions);
	appendStringInfoString(
		&sql, "deleted_at timestamptz, partial jsonb, moved jsonb, PRIMARY KEY (key_1");
	for (int i = 1; i < layout->nkeys; i++)
		appendStringInfo(&sql, ", key_%d", i + 1);
	appendStringInfoString(&sql, ")) USING heap");

	relid = define_table(sql.data, table->rd_rel->relowner);
	CreateComments(relid, RelationRelationId, 0, "internal: see lww.tombstones");
	privileges_reset(relid);
	return relid;
}

static int32
target_create(Relation table, const Target *target)
{
	const Layout *layout = layout_identify(table, target);
	Oid tombstones = layout->nversions > 0 ? create_tombstone_table(table, layout) : InvalidOid;
	Rows rows =
		catalog_query("INSERT INTO lww.target (relation, tombstones, key_columns, version_columns)"
					  " VALUES ($1, $2, $3, $4) RETURNING id",
					  arg_datum(OIDOID, target->relid), arg_datum(OIDOID, tombstones),
					  arg_strings(target->key_columns), arg_strings(target->version_columns));

	target_restore_dependencies(&(Target){.relid = target->relid, .tombstones = tombstones});
	return rows_int4(rows, 0, "id");
}

bool
target_has_tombstone_table(const Target *target)
{
	if (!OidIsValid(target->tombstones))
		return false;
	LockRelationOid(target->tombstones, AccessShareLock);
	return get_rel_relkind(target->tombstones) == RELKIND_RELATION;
}

static bool
has_tombstones(const Target *target)
{
	Relation tombstones;
	TableScanDesc scan;
	TupleTableSlot *slot;
	Snapshot snapshot;
	bool found;

	if (!target_has_tombstone_table(target))
		return false;
	tombstones = table_open(target->tombstones, NoLock);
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

static bool
remembers_deletes(const Target *target)
{
	return has_tombstones(target) ||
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
target_check_alone(Relation table)
{
	Oid relid = RelationGetRelid(table);
	Rows rows;

	if (!table->rd_rel->relhassubclass && !has_superclass(relid))
		return;
	rows = catalog_query(
		"WITH RECURSIVE family (relid) AS ("
		"  SELECT $1 UNION SELECT inhrelid FROM family JOIN pg_inherits ON inhparent = relid),"
		" readers (relid) AS ("
		"  TABLE family UNION SELECT inhparent FROM readers JOIN pg_inherits ON inhrelid = relid)"
		" SELECT relid::regclass::text AS relation FROM lww.target JOIN readers ON relation = relid WHERE relid <> $1"
		" ORDER BY id",
		arg_datum(OIDOID, relid));
	if (rows.count > 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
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

	if (!object_ownercheck(RelationRelationId, relid, GetUserId()))
		aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(relid)),
					   get_rel_name(relid));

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

static bool
have_same_shape(Oid left, Oid right)
{
	return catalog_query(
			   "SELECT DISTINCT array_agg((attname, atttypid, attcollation)::text ORDER BY attnum)"
			   " FROM pg_attribute WHERE attrelid IN ($1, $2) AND attnum > 0 GROUP BY attrelid",
			   arg_datum(OIDOID, left), arg_datum(OIDOID, right))
			   .count == 1;
}

/*
 * The two tables may have different owners, so no query will do: merely planning it would run the
 * code of one as the other.  A heap scan runs none of the old table's.  The new table has just
 * been made, and has only its primary key, whose comparisons run as its owner.
 */
static void
copy_tombstones(Oid old_relid, Oid new_relid)
{
	Relation from = table_open(old_relid, AccessShareLock);
	Relation to = table_open(new_relid, RowExclusiveLock);
	CatalogIndexState indexes = CatalogOpenIndexes(to);
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	TupleTableSlot *slot = table_slot_create(from, NULL);
	TableScanDesc scan = table_beginscan(from, snapshot, 0, NULL);
	RoleSwitch outer;

	if (pg_class_aclcheck(old_relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, RelationGetRelationName(from));
	outer = owner_enter(new_relid);
	while (table_scan_getnextslot(scan, ForwardScanDirection, slot))
	{
		HeapTuple tuple = ExecCopySlotHeapTuple(slot);

		CHECK_FOR_INTERRUPTS();
		CatalogTupleInsertWithInfo(to, tuple, indexes);
		heap_freetuple(tuple);
	}
	owner_leave(outer);
	table_endscan(scan);
	ExecDropSingleTupleTableSlot(slot);
	UnregisterSnapshot(snapshot);
	CatalogCloseIndexes(indexes);
	table_close(to, NoLock);
	table_close(from, NoLock);
}

bool
target_inherit(int32 target_id, const Target *old)
{
	Rows rows = catalog_query("SELECT id AS target_id, * FROM lww.target WHERE id = $1",
							  arg_int4(target_id));
	Target heir = target_from_row(rows, 0);

	if (!OidIsValid(old->relid) || old->relid == heir.relid || !target_has_tombstone_table(old) ||
		is_used_by_others(&heir, 0))
		return false;
	if (!have_same_shape(old->tombstones, heir.tombstones))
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
	copy_tombstones(old->tombstones, heir.tombstones);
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
