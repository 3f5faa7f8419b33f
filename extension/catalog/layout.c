/*
 * layout.c
 *		Resolves a sink's names against its table, and refuses a table that cannot serve.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/catalog.h"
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
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/layout.h"
#include "catalog/role.h"
#include "compat.h"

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
check_tombstone_table(Layout *layout)
{
	Relation table = try_table_open(layout->tombstones, AccessShareLock);
	int last = layout->nkeys + layout->nversions;
	Relation index = NULL;
	bool intact;

	if (table != NULL && OidIsValid(RelationGetPrimaryKeyIndex(table, false)))
		index = index_open(RelationGetPrimaryKeyIndex(table, false), AccessShareLock);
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
	layout->tombstones_index = RelationGetRelid(index);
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
resolve_soft_delete(Layout *layout, const char *name)
{
	Form_pg_attribute attribute;

	layout->soft_delete = set_role(layout, name, "soft_delete", ROLE_SOFT_DELETE);
	attribute = layout_attribute(layout, layout->soft_delete);
	if (attribute->attgenerated ||
		(attribute->atttypid != BOOLOID &&
		 (attribute->atttypid != TIMESTAMPTZOID || attribute->attnotnull)))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" cannot mark a soft delete", name),
				errhint("It must be a boolean, or a timestamptz that allows nulls."));
}

/* An excluded column is inserted with its default, so without one it must take a null. */
static void
check_local_column(const Layout *layout, Relation table, int position)
{
	Form_pg_attribute attribute = layout_attribute(layout, position);
	const Column *column = &layout->columns[position];

	if (column->fill != NULL || !column->constant.isnull)
		return;
	/* A trigger may fill the column, but a domain has its say before that. */
	if ((attribute->attnotnull && table->trigdesc == NULL) ||
		is_not_null_domain(attribute->atttypid))
		ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
				errmsg("excluded column \"%s\" is NOT NULL, and has no default",
					   layout_name(layout, position)),
				errhint("No row could be inserted. Give it a default."));
	if (column->has_domain)
		domain_check(0, true, attribute->atttypid, NULL, NULL);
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
	if (layout->nversions > 0)
		check_tombstone_table(layout);
	foreach (cell, sink->exclude)
		set_role(layout, lfirst(cell), "exclude", ROLE_LOCAL);
	if (sink->soft_delete != NULL)
		resolve_soft_delete(layout, sink->soft_delete);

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
		column->has_domain = get_typtype(attribute->atttypid) == TYPTYPE_DOMAIN;
		if (column->role == ROLE_LOCAL)
			check_local_column(layout, table, i);
		column->is_required = column->role != ROLE_NONE &&
							  (attribute->attnotnull || is_not_null_domain(attribute->atttypid)) &&
							  (table->trigdesc == NULL || !table->trigdesc->trig_insert_before_row);
		if (column_is_mapped(layout, i))
			layout->mapped[layout->nmapped++] = i;
	}
	qsort_arg(layout->mapped, layout->nmapped, sizeof(int), compare_column_names, layout);
	return layout;
}
