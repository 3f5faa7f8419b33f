/*
 * table_sql.c
 *		The parts of SQL statements on a target table.
 *
 * Values are only ever parameters.  Every name is qualified, since triggers must run with the
 * session's own search_path.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"
#include "utils/typcache.h"

#include "catalog/role.h"
#include "store/table_sql.h"

char *
table_sql_columns(const Layout *layout, bool for_update, bool as_parameters)
{
	StringInfoData list;

	initStringInfo(&list);
	for (int column = 0; column < layout->ncolumns; column++)
	{
		bool is_identity =
			layout_attribute(layout, column)->attidentity == ATTRIBUTE_IDENTITY_ALWAYS;

		if (column_is_written(layout, column) && !(for_update && is_identity))
			appendStringInfo(&list, "%s%s", list.len > 0 ? ", " : "",
							 as_parameters ? psprintf("$%d", column + 1)
										   : quote_identifier(layout_name(layout, column)));
	}
	return list.data;
}

void
table_sql_compare(StringInfo sql, const Layout *layout, const SortColumn *sort, bool is_less)
{
	Form_pg_attribute attribute = layout_attribute(layout, sort->column);
	TypeCacheEntry *type = lookup_type_cache(sort->type, TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR);
	int level = guc_pin_conversion();

	generate_operator_clause(sql, quote_identifier(NameStr(attribute->attname)),
							 attribute->atttypid, is_less ? type->lt_opr : type->eq_opr,
							 psprintf("$%d", sort->column + 1), attribute->atttypid);
	if (sort->collation != attribute->attcollation)
		appendStringInfo(sql, " COLLATE %s", generate_collation_name(sort->collation));
	guc_restore(level);
}

char *
table_sql_has_key(const Layout *layout)
{
	StringInfoData sql;

	initStringInfo(&sql);
	for (int i = 0; i < layout->nkeys; i++)
	{
		appendStringInfoString(&sql, i > 0 ? " AND " : "");
		table_sql_compare(&sql, layout, &layout->keys[i], false);
	}
	return sql.data;
}

/*
 * For a version (a, b) the condition is
 *
 *		a IS NULL OR b IS NULL OR a < $a OR a = $a AND (b < $b OR b = $b AND (true))
 */
char *
table_sql_is_through(const Layout *layout)
{
	StringInfoData sql;

	initStringInfo(&sql);
	for (int i = 0; i < layout->nversions; i++)
		appendStringInfo(&sql, "%s IS NULL OR ",
						 quote_identifier(layout_name(layout, layout->versions[i].column)));
	for (int i = 0; i < layout->nversions; i++)
	{
		table_sql_compare(&sql, layout, &layout->versions[i], true);
		appendStringInfoString(&sql, " OR ");
		table_sql_compare(&sql, layout, &layout->versions[i], false);
		appendStringInfoString(&sql, " AND (");
	}
	appendStringInfoString(&sql, "true");
	for (int i = 0; i < layout->nversions; i++)
		appendStringInfoChar(&sql, ')');
	return sql.data;
}

Oid *
table_sql_parameter_types(const Layout *layout)
{
	Oid *types = palloc(layout->ncolumns * sizeof(Oid));

	for (int column = 0; column < layout->ncolumns; column++)
		types[column] = column_is_written(layout, column)
							? layout_attribute(layout, column)->atttypid
							: BOOLOID;
	return types;
}

void
table_sql_read(const Layout *layout, const SPITupleTable *selected, uint64 number, Row *row)
{
	int attno = 0;

	for (int column = 0; column < layout->ncolumns; column++)
	{
		row->nulls[column] = true;
		if (column_is_written(layout, column))
			row->values[column] = heap_getattr(selected->vals[number], ++attno, selected->tupdesc,
											   &row->nulls[column]);
	}
}

int
table_sql_see_all_rows(bool wanted)
{
	Oid user;
	int context;

	GetUserIdAndSecContext(&user, &context);
	if (wanted)
		SetUserIdAndSecContext(user, context | SECURITY_LOCAL_USERID_CHANGE | SECURITY_NOFORCE_RLS);
	return context;
}
