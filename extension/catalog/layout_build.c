/*
 * layout_build.c
 *		Resolves a sink's settings against its table: what each column is for, and its default.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/layout_build.h"
#include "catalog/layout_key.h"
#include "catalog/target_columns.h"
#include "catalog/tombstone_table.h"
#include "compat.h"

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

/* A column of that name which the sink has been told to use otherwise is the user's own. */
static void
resolve_place(Layout *layout, const Sink *sink)
{
	int column = get_attnum(layout->relid, PLACE_COLUMN) - 1;

	if (column < 0 || layout->columns[column].role != ROLE_CONTENT ||
		(sink->columns != NULL && JB_ROOT_IS_OBJECT(sink->columns) &&
		 getKeyJsonValueFromContainer(&sink->columns->root, PLACE_COLUMN, strlen(PLACE_COLUMN),
									  NULL) != NULL))
		return;
	if (layout_attribute(layout, column)->atttypid != TEXTOID ||
		layout_attribute(layout, column)->attgenerated)
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("column \"%s\" of table \"%s\" cannot keep places", PLACE_COLUMN,
				   get_rel_name(layout->relid)),
			errhint(
				"Make it a plain column of type text. If it is your own, give it a path in columns, or exclude it."));
	layout->columns[column].role = ROLE_PLACE;
	layout->place = column;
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

static void
resolve_column(Layout *layout, Relation table, int position, const TargetColumns *past)
{
	Form_pg_attribute attribute = layout_attribute(layout, position);
	const char *name = layout_name(layout, position);
	Column *column = &layout->columns[position];
	bool is_shared = strings_contain(past->shared, name);

	if (attribute->attisdropped || attribute->attgenerated)
		column->role = ROLE_NONE;
	if (column->role == ROLE_CONTENT || column->role == ROLE_LOCAL)
	{
		resolve_default(column, table, attribute);
		if (attribute->attidentity == ATTRIBUTE_IDENTITY_ALWAYS)
			column->role = ROLE_LOCAL;
		else if (column->role == ROLE_LOCAL && is_shared)
			column->role = ROLE_SHARED;
	}
	if (column->role == ROLE_CONTENT || column->role == ROLE_SHARED)
	{
		column->is_late = strings_contain(past->late, name);
		layout->has_late |= column->is_late;
		layout->has_shared |= is_shared;
	}
	column->has_domain = get_typtype(attribute->atttypid) == TYPTYPE_DOMAIN;
	if (column->role == ROLE_LOCAL)
		check_local_column(layout, table, position);
	column->is_required = column->role != ROLE_NONE &&
						  (attribute->attnotnull || is_not_null_domain(attribute->atttypid)) &&
						  (table->trigdesc == NULL || !table->trigdesc->trig_insert_before_row);
}

/* Those whose role is at most this one, in bytewise order of their names. */
static int *
list_columns(Layout *layout, ColumnRole last_role, int *count)
{
	int *columns = palloc(layout->ncolumns * sizeof(int));

	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role <= last_role)
			columns[(*count)++] = i;
	qsort_arg(columns, *count, sizeof(int), compare_column_names, layout);
	return columns;
}

static Layout *
build(Relation table, const Sink *sink, TargetColumns past)
{
	Layout *layout;
	ListCell *cell;

	layout_check_table(table);
	target_check_alone(table);
	layout = layout_identify(table, &sink->target);
	layout->tombstones = sink->target.tombstones;
	if (layout->nversions > 0)
		tombstone_table_check(layout);
	foreach (cell, sink->exclude)
		set_role(layout, lfirst(cell), "exclude", ROLE_LOCAL);
	if (sink->soft_delete != NULL)
		resolve_soft_delete(layout, sink->soft_delete);
	if (layout->nversions > 0)
		resolve_place(layout, sink);
	layout->has_rewriting_triggers =
		table->trigdesc != NULL &&
		(table->trigdesc->trig_insert_before_row || table->trigdesc->trig_update_before_row);

	for (int i = 0; i < layout->ncolumns; i++)
		resolve_column(layout, table, i, &past);
	layout->mapped = list_columns(layout, ROLE_CONTENT, &layout->nmapped);
	layout->tracked = list_columns(layout, ROLE_SHARED, &layout->ntracked);
	return layout;
}

Layout *
layout_build(Relation table, const Sink *sink)
{
	return build(table, sink, (TargetColumns){NIL});
}

Layout *
layout_build_merged(Relation table, const Sink *sink)
{
	return build(table, sink, target_columns_load(&sink->target));
}
