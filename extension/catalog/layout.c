/*
 * layout.c
 *		Resolves a sink's names against its table, and refuses a table that cannot serve.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/catalog.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "catalog/layout.h"
#include "catalog/role.h"

char *
names_to_sql(List *names)
{
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	foreach (cell, names)
		appendStringInfo(&text, "%s%s", text.len > 0 ? ", " : "", quote_identifier(lfirst(cell)));
	return text.data;
}

char *
table_to_sql(Oid relid)
{
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
									  get_rel_name(relid));
}

/* With no modifier, so that a column can be widened without its tombstones knowing. */
char *
sort_column_type_sql(const SortColumn *column)
{
	char *type = format_type_extended(column->type, -1,
									  FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
	int level;

	if (column->collation == get_typcollation(column->type))
		return type;

	/* The collation's name is qualified unless the search_path finds it. */
	level = settings_pin_conversion();
	type = psprintf("%s COLLATE %s", type, generate_collation_name(column->collation));
	settings_restore(level);
	return type;
}

void
layout_check_table(Relation table)
{
	const char *name = RelationGetRelationName(table);
	char kind = table->rd_rel->relkind;
	ListCell *cell;

	if ((kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) ||
		IsSystemRelation(table) ||
		strcmp(get_namespace_name(RelationGetNamespace(table)), "lww") == 0)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" cannot be the target of a sink", name),
				errhint("The target must be an ordinary or a partitioned table of your own."));
	if (table->rd_rules != NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("table \"%s\" has rules", name), errhint("Use triggers instead."));

	foreach (cell, find_all_inheritors(RelationGetRelid(table), NoLock, NULL))
	{
		/* A partition that we have not locked may just have been dropped. */
		char *part = get_rel_name(lfirst_oid(cell));

		if (part != NULL && get_rel_persistence(lfirst_oid(cell)) != RELPERSISTENCE_PERMANENT)
			ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
					errmsg("table \"%s\" is unlogged or temporary", part),
					errdetail("A crash would empty it, while the sink's offsets stayed."),
					errhint("Use a logged table."));
	}
}

List *
layout_primary_key(Relation table)
{
	Oid index_oid = RelationGetPrimaryKeyIndex(table);
	List *names = NIL;
	Relation index;

	if (!OidIsValid(index_oid))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
			errmsg("table \"%s\" has no primary key that a sink can use",
				   RelationGetRelationName(table)),
			errhint(
				"Run ALTER TABLE %s ADD PRIMARY KEY (...), not deferrable, or name the columns of a unique index in key_columns.",
				table_to_sql(RelationGetRelid(table))));

	index = index_open(index_oid, AccessShareLock);
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
		names = lappend(
			names, get_attname(RelationGetRelid(table), index->rd_index->indkey.values[i], false));
	index_close(index, AccessShareLock);
	return names;
}

int
layout_find_column(const Layout *layout, const char *name, const char *setting)
{
	List *names = NIL;

	for (int column = 0; column < layout->ncolumns; column++)
	{
		if (layout_attribute(layout, column)->attisdropped)
			continue;
		if (strcmp(layout_name(layout, column), name) == 0)
			return column;
		names = lappend(names, layout_name(layout, column));
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%s\" in %s does not exist in table \"%s\"", name, setting,
				   get_rel_name(layout->relid)),
			errhint("Its columns are: %s.", names_to_sql(names)));
}

static SortColumn *
resolve_columns(Layout *layout, List *names, ColumnRole role)
{
	const char *setting = role == ROLE_KEY ? "key_columns" : "version_columns";
	SortColumn *resolved = palloc0(list_length(names) * sizeof(SortColumn));
	ListCell *cell;

	foreach (cell, names)
	{
		SortColumn *sort = &resolved[foreach_current_index(cell)];
		int column = layout_find_column(layout, lfirst(cell), setting);
		Form_pg_attribute attribute = layout_attribute(layout, column);

		if (layout->columns[column].role != ROLE_CONTENT)
			ereport(
				ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
				errmsg("column \"%s\" appears twice in the key and the version",
					   layout_name(layout, column)),
				errhint(
					"The key says which row a record is for, and the version which record is newer."));
		if (attribute->attgenerated ||
			(role == ROLE_VERSION && attribute->attidentity == ATTRIBUTE_IDENTITY_ALWAYS))
			ereport(
				ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
				errmsg("column \"%s\" in %s is generated", layout_name(layout, column), setting),
				errhint("The key and the version must come from the record."));
		layout->columns[column].role = role;
		sort->column = column;
		sort->typmod = attribute->atttypmod;
		sort->type = getBaseTypeAndTypmod(attribute->atttypid, &sort->typmod);
		sort->collation = attribute->attcollation;
		if (!OidIsValid(lookup_type_cache(sort->type, TYPECACHE_LT_OPR)->lt_opr))
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
					errmsg("column \"%s\" in %s has type %s, which has no order",
						   layout_name(layout, column), setting, format_type_be(sort->type)),
					errhint("Use a type that ORDER BY accepts."));
	}
	return resolved;
}

/* The type cache gives a hash function only if it agrees with the type's equality. */
static void
prepare_orders(SortColumn *columns, int count)
{
	for (SortColumn *sort = columns; sort < columns + count; sort++)
	{
		TypeCacheEntry *type = lookup_type_cache(sort->type, TYPECACHE_LT_OPR | TYPECACHE_EQ_OPR |
																 TYPECACHE_HASH_PROC);

		sort->order.ssup_cxt = CurrentMemoryContext;
		sort->order.ssup_collation = sort->collation;
		sort->order.ssup_nulls_first = true;
		PrepareSortSupportFromOrderingOp(type->lt_opr, &sort->order);
		if (OidIsValid(type->hash_proc))
		{
			sort->hash = palloc(sizeof(FmgrInfo));
			fmgr_info(type->hash_proc, sort->hash);
		}
	}
}

static SortColumn *
key_for_index_column(const Layout *layout, Relation index, int position)
{
	for (SortColumn *key = layout->keys; key < layout->keys + layout->nkeys; key++)
		if (key->column + 1 == index->rd_index->indkey.values[position])
			return key;
	return NULL;
}

/*
 * Is it a plain unique index on just the key, with each type's usual equality?  A predicate is
 * not loaded, which would run its immutable functions as the caller of create_sink.
 */
static bool
index_is_on_key(const Layout *layout, Relation index)
{
	Form_pg_index form = index->rd_index;
	Bitmapset *covered = NULL;

	if (!form->indisunique || !form->indimmediate || !form->indisvalid ||
		index->rd_rel->relam != BTREE_AM_OID || form->indnkeyatts != layout->nkeys ||
		!heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL))
		return false;
	for (int i = 0; i < layout->nkeys; i++)
	{
		SortColumn *key = key_for_index_column(layout, index, i);
		Oid type = index->rd_opcintype[i];

		if (key == NULL ||
			get_opfamily_member(index->rd_opfamily[i], type, type, BTEqualStrategyNumber) !=
				lookup_type_cache(key->type, TYPECACHE_EQ_OPR)->eq_opr)
			return false;
		covered = bms_add_member(covered, key->column);
	}
	return bms_num_members(covered) == layout->nkeys;
}

static void
check_covers_partitioning(const Layout *layout, Relation table)
{
	PartitionKey partitioning = RelationGetPartitionKey(table);

	for (int i = 0; partitioning != NULL && i < partitioning->partnatts; i++)
	{
		int column = partitioning->partattrs[i] - 1;

		if (column < 0 || layout->columns[column].role != ROLE_KEY)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("the key leaves out %s, by which table \"%s\" is partitioned",
					   column < 0 ? "the expression"
								  : psprintf("column \"%s\"", layout_name(layout, column)),
					   RelationGetRelationName(table)),
				errdetail(
					"No unique index can cover such a key, so a key could have a row in each partition."),
				errhint(
					"Partition by columns of the key, or add to the key a column that never changes and that deletes carry too."));
	}
}

/* Keys compare as this index compares them, so they take its collations. */
static void
choose_key_index(Layout *layout, Relation table, List *key_columns)
{
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		if (index_is_on_key(layout, index) &&
			(!OidIsValid(layout->key_index) || index->rd_index->indisprimary))
		{
			layout->key_index = lfirst_oid(cell);
			for (int i = 0; i < layout->nkeys; i++)
				key_for_index_column(layout, index, i)->collation = index->rd_indcollation[i];
		}
		index_close(index, AccessShareLock);
	}
	if (!OidIsValid(layout->key_index))
		check_covers_partitioning(layout, table);
	if (!OidIsValid(layout->key_index))
		ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("table \"%s\" has no unique index on (%s)", RelationGetRelationName(table),
					   names_to_sql(key_columns)),
				errdetail(
					"The index must be on just those columns, and neither partial nor deferrable."),
				errhint("Run CREATE UNIQUE INDEX ON %s (%s);", table_to_sql(layout->relid),
						names_to_sql(key_columns)));
}

Layout *
layout_identify(Relation table, const Target *target)
{
	Layout *layout = palloc0(sizeof(Layout));

	if (target->version_columns == NIL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("version_columns is required"),
			errhint(
				"Name the columns that grow with each change to a row, as in version_columns => '{version}'."));

	layout->relid = RelationGetRelid(table);
	layout->desc = CreateTupleDescCopyConstr(RelationGetDescr(table));
	layout->ncolumns = layout->desc->natts;
	layout->columns = palloc(layout->ncolumns * sizeof(Column));
	for (int i = 0; i < layout->ncolumns; i++)
		layout->columns[i] = (Column){ROLE_CONTENT, .constant.isnull = true};
	layout->mark = -1;
	layout->nkeys = list_length(target->key_columns);
	layout->keys = resolve_columns(layout, target->key_columns, ROLE_KEY);
	layout->nversions = list_length(target->version_columns);
	layout->versions = resolve_columns(layout, target->version_columns, ROLE_VERSION);

	for (int i = 0; i < layout->nkeys; i++)
	{
		const char *name = layout_name(layout, layout->keys[i].column);

		if (!layout_attribute(layout, layout->keys[i].column)->attnotnull)
			ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
					errmsg("key column \"%s\" allows nulls", name),
					errhint("Run ALTER TABLE %s ALTER COLUMN %s SET NOT NULL;",
							table_to_sql(layout->relid), quote_identifier(name)));
	}
	choose_key_index(layout, table, target->key_columns);
	prepare_orders(layout->keys, layout->nkeys);
	prepare_orders(layout->versions, layout->nversions);
	return layout;
}

static void
check_tombstone_column(Relation tombstones, int position, const SortColumn *expected,
					   const Layout *layout)
{
	Form_pg_attribute found = TupleDescAttr(RelationGetDescr(tombstones), position);

	if (found->atttypid != expected->type || found->attcollation != expected->collation)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" no longer has the type of its tombstones",
					   layout_name(layout, expected->column)),
				errhint("Run ALTER TABLE %s ALTER COLUMN %s TYPE %s; and resume the sink.",
						table_to_sql(RelationGetRelid(tombstones)),
						quote_identifier(NameStr(found->attname)), sort_column_type_sql(expected)));
}

/* Tombstones are read and written by position, so their table must still have its shape. */
static void
check_tombstone_table(const Layout *layout)
{
	Relation table = try_table_open(layout->tombstones, AccessShareLock);
	int last = layout->nkeys + layout->nversions;
	Relation index = NULL;
	bool intact;

	if (table != NULL && OidIsValid(RelationGetPrimaryKeyIndex(table)))
		index = index_open(RelationGetPrimaryKeyIndex(table), AccessShareLock);
	intact = index != NULL &&
			 RelationGetNumberOfAttributes(table) == last + TOMBSTONE_EXTRA_COLUMNS &&
			 TupleDescAttr(RelationGetDescr(table), last)->atttypid == TIMESTAMPTZOID &&
			 index->rd_index->indnkeyatts == layout->nkeys;
	for (int i = TOMBSTONE_PARTIAL; intact && i < TOMBSTONE_EXTRA_COLUMNS; i++)
		intact = TupleDescAttr(RelationGetDescr(table), last + i)->atttypid == JSONBOID;
	for (int i = 0; intact && i < layout->nkeys; i++)
		intact = index->rd_index->indkey.values[i] == i + 1;
	if (!intact)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the tombstone table of \"%s\" has been dropped or altered",
					   get_rel_name(layout->relid)),
				errhint("Drop the table's sinks, and create them again."));

	/* Its owner could add a constraint or an index, whose code would run as the table's owner. */
	if (!has_privs_of_role(table->rd_rel->relowner, role_owner_of(layout->relid)))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("table \"%s\" and its tombstones have different owners",
					   get_rel_name(layout->relid)),
				errhint("Run ALTER TABLE %s OWNER TO %s;", table_to_sql(layout->tombstones),
						quote_identifier(GetUserNameFromId(role_owner_of(layout->relid), false))));

	for (int i = 0; i < last; i++)
		check_tombstone_column(table, i, layout_sort_column(layout, i), layout);
	index_close(index, AccessShareLock);
	table_close(table, NoLock);
}

static void
resolve_default(Column *column, Relation table, Form_pg_attribute attribute)
{
	Expr *expression = (Expr *) build_column_default(table, attribute->attnum);
	EState *estate;
	Datum value;

	if (expression == NULL)
		return;
	expression = expression_planner(expression);
	if (contain_mutable_functions((Node *) expression))
	{
		column->fill = expression;
		return;
	}
	estate = CreateExecutorState();
	value = ExecEvalExprSwitchContext(ExecPrepareExpr(expression, estate),
									  GetPerTupleExprContext(estate), &column->constant.isnull);
	if (!column->constant.isnull)
		column->constant.value = datumCopy(value, attribute->attbyval, attribute->attlen);
	FreeExecutorState(estate);
}

static int
compare_column_names(const void *a, const void *b, void *layout)
{
	return strcmp(layout_name((Layout *) layout, *(const int *) a),
				  layout_name((Layout *) layout, *(const int *) b));
}

static bool
is_not_null_domain(Oid type)
{
	HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
	Form_pg_type form;
	Oid base;
	bool not_null;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for type %u", type);
	form = (Form_pg_type) GETSTRUCT(tuple);
	base = form->typbasetype;
	not_null = form->typnotnull;
	ReleaseSysCache(tuple);
	return not_null || (OidIsValid(base) && is_not_null_domain(base));
}

static int
set_role(Layout *layout, const char *name, const char *setting, ColumnRole role)
{
	int column = layout_find_column(layout, name, setting);

	if (layout->columns[column].role != ROLE_CONTENT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("column \"%s\" in %s has another use already", name, setting));
	layout->columns[column].role = role;
	return column;
}

static void
resolve_mark(Layout *layout, const char *name)
{
	Form_pg_attribute attribute;

	layout->mark = set_role(layout, name, "soft_delete", ROLE_MARK);
	attribute = layout_attribute(layout, layout->mark);
	if (attribute->attgenerated ||
		(attribute->atttypid != BOOLOID &&
		 (attribute->atttypid != TIMESTAMPTZOID || attribute->attnotnull)))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" cannot mark a soft delete", name),
				errhint("It must be a boolean, or a timestamptz that allows nulls."));
}

Layout *
layout_build(Relation table, const Sink *sink)
{
	Layout *layout;
	ListCell *cell;

	layout_check_table(table);
	target_check_alone(table);
	layout = layout_identify(table, &sink->target);
	layout->tombstones = sink->target.tombstones;
	check_tombstone_table(layout);
	foreach (cell, sink->exclude)
		set_role(layout, lfirst(cell), "exclude", ROLE_LOCAL);
	if (sink->soft_delete != NULL)
		resolve_mark(layout, sink->soft_delete);

	layout->by_column = sink->is_patch || sink->is_debezium;
	layout->mapped = palloc(layout->ncolumns * sizeof(int));
	for (int i = 0; i < layout->ncolumns; i++)
	{
		Form_pg_attribute attribute = layout_attribute(layout, i);
		Column *column = &layout->columns[i];

		if (attribute->attisdropped || attribute->attgenerated)
			column->role = ROLE_NONE;
		if (column->role == ROLE_CONTENT && attribute->attidentity == ATTRIBUTE_IDENTITY_ALWAYS)
			column->role = ROLE_LOCAL;
		if (column->role == ROLE_CONTENT || column->role == ROLE_LOCAL)
			resolve_default(column, table, attribute);
		if (column->role == ROLE_LOCAL && attribute->attnotnull && column->fill == NULL &&
			column->constant.isnull && table->trigdesc == NULL)
			ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
					errmsg("excluded column \"%s\" is NOT NULL, and has no default",
						   layout_name(layout, i)),
					errhint("No row could be inserted. Give it a default."));
		column->is_required = column->role != ROLE_NONE &&
							  (attribute->attnotnull || is_not_null_domain(attribute->atttypid)) &&
							  (table->trigdesc == NULL || !table->trigdesc->trig_insert_before_row);
		if (column_is_mapped(layout, i))
			layout->mapped[layout->nmapped++] = i;
	}
	qsort_arg(layout->mapped, layout->nmapped, sizeof(int), compare_column_names, layout);
	return layout;
}
