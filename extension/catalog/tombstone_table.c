/*
 * tombstone_table.c
 *		Makes, alters, checks and copies the table that holds a target's tombstones.
 *
 * The tombstones are in an ordinary table in our schema, owned by the target's owner:
 *
 *		key_1, ..., version_1, ..., deleted_at, partial, moved [, place]
 *
 * It is not a member of the extension, so pg_dump keeps its rows.  Its columns have the types
 * and collations by which the target compares keys and versions; for a domain, its base type.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "catalog/toasting.h"
#include "commands/comment.h"
#include "commands/defrem.h"
#include "commands/event_trigger.h"
#include "commands/tablecmds.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "parser/parse_utilcmd.h"
#include "parser/parser.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/privileges.h"
#include "catalog/role.h"
#include "catalog/tombstone_table.h"
#include "compat.h"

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
tombstone_table_restore_dependencies(const Target *target)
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

Oid
tombstone_table_create(Relation target, const Layout *layout)
{
	char *name = ChooseRelationName(RelationGetRelationName(target), NULL, "tombstones",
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

	relid = define_table(sql.data, target->rd_rel->relowner);
	CreateComments(relid, RelationRelationId, 0, "internal: see lww.tombstones");
	privileges_reset(relid);
	tombstone_table_follow_place(&(Target){.relid = layout->relid, .tombstones = relid});
	return relid;
}

void
tombstone_table_drop(const Target *target)
{
	ObjectAddress tombstones;

	ObjectAddressSet(tombstones, RelationRelationId, target->tombstones);
	if (get_rel_name(target->tombstones) != NULL)
		performDeletion(&tombstones, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
}

/*
 * As its owner, since that runs any code which has been put on it.  But not as a statement: the
 * owner need not have the use of our schema, nor of whatever the database's event triggers write
 * to.
 */
void
tombstone_table_alter(Oid relid, AlterTableStmt *statement, const char *sql)
{
	AlterTableUtilityContext context = {
		.pstmt = makeNode(PlannedStmt), .queryString = sql, .relid = relid};
	RoleSwitch outer;

	LockRelationOid(relid, AccessExclusiveLock);
	outer = owner_enter(relid);
	EventTriggerInhibitCommandCollection();
	AlterTable(statement, AccessExclusiveLock, &context);
	EventTriggerUndoInhibitCommandCollection();
	CommandCounterIncrement();
	owner_leave(outer);
}

static bool
has_place(Oid relid)
{
	return get_attnum(relid, "place") != InvalidAttrNumber;
}

static void
add_place(Oid relid)
{
	char *sql = psprintf("ALTER TABLE %s ADD place pg_catalog.text", table_to_sql(relid));

	if (!has_place(relid))
		tombstone_table_alter(
			relid,
			castNode(AlterTableStmt,
					 linitial_node(RawStmt, raw_parser(sql, RAW_PARSE_DEFAULT))->stmt),
			sql);
}

void
tombstone_table_follow_place(const Target *target)
{
	if (get_attnum(target->relid, PLACE_COLUMN) != InvalidAttrNumber &&
		tombstone_table_exists(target))
		add_place(target->tombstones);
}

bool
tombstone_table_exists(const Target *target)
{
	if (!OidIsValid(target->tombstones))
		return false;
	LockRelationOid(target->tombstones, AccessShareLock);
	return get_rel_relkind(target->tombstones) == RELKIND_RELATION;
}

/* A heap scan runs none of the code that the table's owner may have put on it. */
bool
tombstone_table_scan(const Target *target, TombstoneVisitor visit, void *arg)
{
	Relation tombstones;
	TableScanDesc scan;
	TupleTableSlot *slot;
	Snapshot snapshot;
	MemoryContext context;
	bool stopped = false;

	if (!tombstone_table_exists(target))
		return false;
	context = AllocSetContextCreate(CurrentMemoryContext, "lww tombstone", ALLOCSET_DEFAULT_SIZES);
	tombstones = table_open(target->tombstones, NoLock);
	snapshot = RegisterSnapshot(GetLatestSnapshot());
	slot = table_slot_create(tombstones, NULL);
	scan = table_beginscan(tombstones, snapshot, 0, NULL);
	while (!stopped && table_scan_getnextslot(scan, ForwardScanDirection, slot))
	{
		MemoryContext outer = MemoryContextSwitchTo(context);

		CHECK_FOR_INTERRUPTS();
		stopped = visit(slot, arg);
		MemoryContextSwitchTo(outer);
		MemoryContextReset(context);
	}
	table_endscan(scan);
	ExecDropSingleTupleTableSlot(slot);
	UnregisterSnapshot(snapshot);
	table_close(tombstones, NoLock);
	MemoryContextDelete(context);
	return stopped;
}

Jsonb *
tombstone_row_jsonb(TupleTableSlot *row, const char *column)
{
	AttrNumber attnum = SPI_fnumber(row->tts_tupleDescriptor, column);
	bool isnull = true;
	Datum value = 0;

	if (attnum > 0 && SPI_gettypeid(row->tts_tupleDescriptor, attnum) == JSONBOID)
		value = slot_getattr(row, attnum, &isnull);
	return isnull ? NULL : DatumGetJsonbP(value);
}

static bool
is_any_row(TupleTableSlot *row, void *arg)
{
	return true;
}

bool
tombstone_table_has_rows(const Target *target)
{
	return tombstone_table_scan(target, is_any_row, NULL);
}

/* Only the writes of a row that is not in the table list its key: see rule/upsert/patch_aside.c. */
static bool
is_waiting_patch(TupleTableSlot *row, void *key_column)
{
	Jsonb *writes = tombstone_row_jsonb(row, "partial");

	return writes != NULL && JB_ROOT_IS_OBJECT(writes) &&
		   getKeyJsonValueFromContainer(&writes->root, key_column, strlen(key_column), NULL) !=
			   NULL;
}

bool
tombstone_table_has_waiting_patches(const Target *target)
{
	return target->key_columns != NIL &&
		   catalog_query("SELECT FROM lww.target WHERE id = $1 AND any_partial",
						 arg_int4(target->id))
				   .count > 0 &&
		   tombstone_table_scan(target, is_waiting_patch, linitial(target->key_columns));
}

bool
tombstone_tables_match(Oid left, Oid right)
{
	return catalog_query(
			   "SELECT DISTINCT array_agg((attname, atttypid, attcollation)::text ORDER BY attnum)"
			   " FROM pg_attribute WHERE attrelid IN ($1, $2) AND attnum > 0"
			   " AND (attname, atttypid) <> ('place', 'text'::regtype) GROUP BY attrelid",
			   arg_datum(OIDOID, left), arg_datum(OIDOID, right))
			   .count == 1;
}

/*
 * The two tables may have different owners, so no query will do: merely planning it would run the
 * code of one as the other.  A heap scan runs none of the old table's.  The new table has just
 * been made, and has only its primary key, whose comparisons run as its owner.
 */
static void
copy_rows(Oid old_relid, Oid new_relid)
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

void
tombstone_table_copy(Oid old_relid, Oid new_relid)
{
	if (has_place(old_relid))
		add_place(new_relid);
	copy_rows(old_relid, new_relid);
}

static void
check_tombstone_column(Relation tombstones, int index, const SortColumn *expected,
					   const Layout *layout)
{
	Form_pg_attribute found = TupleDescAttr(RelationGetDescr(tombstones), index);

	if (found->atttypid != expected->type || found->attcollation != expected->collation)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" no longer has the type of its tombstones",
					   layout_name(layout, expected->column)),
				errhint("Run ALTER TABLE %s ALTER COLUMN %s TYPE %s; and resume the sink.",
						table_to_sql(RelationGetRelid(tombstones)),
						quote_identifier(NameStr(found->attname)), sort_column_type_sql(expected)));
}

/* Tombstones are read and written by position, so their table must still have its shape. */
void
tombstone_table_check(Layout *layout)
{
	Relation table = try_table_open(layout->tombstones, AccessShareLock);
	int last = layout->nkeys + layout->nversions;
	Relation index = NULL;
	bool intact;

	if (table != NULL && OidIsValid(RelationGetPrimaryKeyIndex(table, false)))
		index = index_open(RelationGetPrimaryKeyIndex(table, false), AccessShareLock);
	layout->tombstones_have_place =
		index != NULL && RelationGetNumberOfAttributes(table) > last + TOMBSTONE_PLACE &&
		TupleDescAttr(RelationGetDescr(table), last + TOMBSTONE_PLACE)->atttypid == TEXTOID;
	intact = index != NULL &&
			 RelationGetNumberOfAttributes(table) ==
				 last + TOMBSTONE_EXTRA_COLUMNS + layout->tombstones_have_place &&
			 TupleDescAttr(RelationGetDescr(table), last)->atttypid == TIMESTAMPTZOID &&
			 index->rd_index->indnkeyatts == layout->nkeys;
	for (int i = TOMBSTONE_PARTIAL; intact && i < TOMBSTONE_EXTRA_COLUMNS; i++)
		intact = TupleDescAttr(RelationGetDescr(table), last + i)->atttypid == JSONBOID;
	for (int i = 0; intact && i < layout->nkeys; i++)
		intact = index->rd_index->indkey.values[i] == i + 1;
	if (!intact)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the tombstone table of \"%s\" has been dropped or altered",
				   get_rel_name(layout->relid)),
			errhint(
				"Undo the change. Or drop the table's sinks with force => true, which gives up its tombstones, and create them again."));

	/* Its owner could add a constraint or an index, whose code would run as the table's owner. */
	if (!has_privs_of_role(table->rd_rel->relowner, role_owner_of(layout->relid)))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("table \"%s\" and its tombstones have different owners",
					   get_rel_name(layout->relid)),
				errhint("Run ALTER TABLE %s OWNER TO %s;", table_to_sql(layout->tombstones),
						quote_identifier(GetUserNameFromId(role_owner_of(layout->relid), false))));

	for (int i = 0; i < last; i++)
		check_tombstone_column(table, i, layout_sort_column(layout, i), layout);
	layout->tombstones_index = RelationGetRelid(index);
	index_close(index, AccessShareLock);
	table_close(table, NoLock);
}
