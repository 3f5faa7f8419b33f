/*
 * store_sql.c
 *		Reads and writes a table with prepared statements, one row to a statement.
 *
 * So triggers, foreign keys, partitions, policies and other extensions see what they would see
 * from an application.  Values are only ever parameters: $n is the table's nth attribute.
 * Every name is qualified, since triggers must run with the session's own search_path.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/ruleutils.h"
#include "utils/typcache.h"

#include "catalog/role.h"
#include "merge/store.h"

typedef enum Statement
{
	STATEMENT_SELECT,
	STATEMENT_INSERT,
	STATEMENT_UPDATE,
	STATEMENT_DELETE,
	STATEMENT_COUNT
} Statement;

struct Statements
{
	const Layout *layout;
	SPIPlanPtr plans[STATEMENT_COUNT];
	MemoryContextCallback release;
};

typedef struct SqlStore
{
	Store store;
	const Statements *statements;
	SPITupleTable *fetched;
	Datum *key; /* of the last fetch */
	char *nulls;
} SqlStore;

/* Is it in the statement's list of columns?  An identity that is GENERATED ALWAYS cannot be set. */
static bool
is_listed(const Layout *layout, int column, Statement statement)
{
	return column_is_written(layout, column) &&
		   (statement != STATEMENT_UPDATE ||
			layout_attribute(layout, column)->attidentity != ATTRIBUTE_IDENTITY_ALWAYS);
}

static char *
column_list(const Layout *layout, Statement statement, bool as_parameters)
{
	StringInfoData list;

	initStringInfo(&list);
	for (int column = 0; column < layout->ncolumns; column++)
		if (is_listed(layout, column, statement))
			appendStringInfo(&list, "%s%s", list.len > 0 ? ", " : "",
							 as_parameters ? psprintf("$%d", column + 1)
										   : quote_identifier(layout_name(layout, column)));
	return list.data;
}

/* Writes "column OP $n" with the type's own operator, and the collation that it compares by. */
static void
append_comparison(StringInfo sql, const Layout *layout, const SortColumn *sort, bool is_less)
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

static char *
key_condition(const Layout *layout)
{
	StringInfoData sql;

	initStringInfo(&sql);
	for (int i = 0; i < layout->nkeys; i++)
	{
		appendStringInfoString(&sql, i > 0 ? " AND " : "");
		append_comparison(&sql, layout, &layout->keys[i], false);
	}
	return sql.data;
}

static Oid *
parameter_types(const Layout *layout)
{
	Oid *types = palloc(layout->ncolumns * sizeof(Oid));

	for (int column = 0; column < layout->ncolumns; column++)
		types[column] = column_is_written(layout, column)
							? layout_attribute(layout, column)->atttypid
							: BOOLOID;
	return types;
}

/* Spreads a row of the mapped columns out to all of them. */
static void
read_selected(const Layout *layout, const SPITupleTable *selected, uint64 row, Datum *values,
			  bool *nulls)
{
	int attno = 0;

	for (int column = 0; column < layout->ncolumns; column++)
	{
		nulls[column] = true;
		if (column_is_written(layout, column))
			values[column] =
				heap_getattr(selected->vals[row], ++attno, selected->tupdesc, &nulls[column]);
	}
}

static char *
statement_text(const Layout *layout, Statement statement)
{
	char *table = table_to_sql(layout->relid);
	char *columns = column_list(layout, statement, false);
	char *parameters = column_list(layout, statement, true);

	switch (statement)
	{
		case STATEMENT_SELECT:
			return psprintf("SELECT %s FROM %s WHERE %s FOR NO KEY UPDATE", columns, table,
							key_condition(layout));
		case STATEMENT_INSERT:
			return psprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE VALUES (%s)", table,
							columns, parameters);
		case STATEMENT_UPDATE:
			return psprintf("UPDATE %s SET (%s) = ROW (%s) WHERE %s", table, columns, parameters,
							key_condition(layout));
		default:
			return psprintf("DELETE FROM %s WHERE %s", table, key_condition(layout));
	}
}

/*
 * The rule must see a row even if a policy hides it, or an old record would pass for an insert.
 * This lifts only FORCE ROW LEVEL SECURITY, from the table's owner, as foreign key checks do.
 */
static int
see_all_rows(bool wanted)
{
	Oid user;
	int context;

	GetUserIdAndSecContext(&user, &context);
	if (wanted)
		SetUserIdAndSecContext(user, context | SECURITY_LOCAL_USERID_CHANGE | SECURITY_NOFORCE_RLS);
	return context;
}

static void
release_statements(void *arg)
{
	Statements *statements = arg;

	for (Statement statement = 0; statement < STATEMENT_COUNT; statement++)
		if (statements->plans[statement] != NULL)
			SPI_freeplan(statements->plans[statement]);
}

/* The plans go with the current memory context. */
Statements *
store_sql_prepare(const Layout *layout)
{
	Statements *statements = palloc0(sizeof(Statements));
	Oid *types = parameter_types(layout);

	statements->layout = layout;
	statements->release = (MemoryContextCallback){.func = release_statements, .arg = statements};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &statements->release);

	SPI_connect();
	for (Statement statement = 0; statement < STATEMENT_COUNT; statement++)
	{
		int context;
		SPIPlanPtr plan;

		if (layout->nkeys == 0 && statement != STATEMENT_INSERT)
			continue;
		context = see_all_rows(statement == STATEMENT_SELECT);
		plan = SPI_prepare(statement_text(layout, statement), layout->ncolumns, types);

		if (plan == NULL || SPI_keepplan(plan) != 0)
			elog(ERROR, "could not prepare a statement: %s", SPI_result_code_string(SPI_result));
		statements->plans[statement] = plan;
		SetUserIdAndSecContext(GetUserId(), context);
	}
	SPI_finish();
	return statements;
}

/* Without nulls, only the key is passed. */
static uint64
execute(SqlStore *sql, Statement statement, const Datum *values, const bool *nulls)
{
	const Layout *layout = sql->statements->layout;
	MemoryContext outer = CurrentMemoryContext;
	int context = see_all_rows(statement == STATEMENT_SELECT);

	for (int i = 0; i < layout->ncolumns; i++)
		sql->nulls[i] = (nulls ? nulls[i] || !column_is_written(layout, i)
							   : layout->columns[i].role != ROLE_KEY)
							? 'n'
							: ' ';
	if (SPI_execute_plan(sql->statements->plans[statement], (Datum *) values, sql->nulls, false,
						 0) < 0)
		elog(ERROR, "could not execute a statement");
	SetUserIdAndSecContext(GetUserId(), context);
	MemoryContextSwitchTo(outer);
	return SPI_processed;
}

static bool
sql_fetch(Store *store, const Datum *key, Datum *values, bool *nulls)
{
	SqlStore *sql = (SqlStore *) store;
	const Layout *layout = sql->statements->layout;
	uint64 found;

	store->suppressed = false;
	SPI_freetuptable(sql->fetched);
	memcpy(sql->key, key, layout->ncolumns * sizeof(Datum));
	found = execute(sql, STATEMENT_SELECT, key, NULL);
	sql->fetched = SPI_tuptable;
	if (found > 1)
		ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
				errmsg("table \"%s\" and its children have several rows for one key",
					   get_rel_name(layout->relid)));
	if (found)
		read_selected(layout, sql->fetched, 0, values, nulls);
	return found;
}

static void
sql_insert(Store *store, const Datum *values, const bool *nulls)
{
	store->suppressed = execute((SqlStore *) store, STATEMENT_INSERT, values, nulls) == 0;
}

/* The row is locked, so if nothing was written, a trigger chose so or a policy hid the row. */
static bool
change_row(SqlStore *sql, Statement statement, const Datum *values, const bool *nulls)
{
	Oid relid = sql->statements->layout->relid;
	bool unwritten = execute(sql, statement, values, nulls) == 0;

	sql->store.suppressed = unwritten && statement == STATEMENT_UPDATE;
	if (unwritten && check_enable_rls(relid, InvalidOid, true) == RLS_ENABLED)
		ereport(ERROR, errcode(ERRCODE_WITH_CHECK_OPTION_VIOLATION),
				errmsg("row-level security does not let the sink change this row of table \"%s\"",
					   get_rel_name(relid)));
	return true;
}

static bool
sql_update(Store *store, const Datum *values, const bool *nulls)
{
	return change_row((SqlStore *) store, STATEMENT_UPDATE, values, nulls);
}

static bool
sql_delete(Store *store)
{
	return change_row((SqlStore *) store, STATEMENT_DELETE, ((SqlStore *) store)->key, NULL);
}

/* Each statement takes a snapshot of its own. */
static void
sql_refresh(Store *store)
{
}

static void
sql_close(Store *store)
{
	MemoryContext outer = CurrentMemoryContext;

	SPI_finish();
	MemoryContextSwitchTo(outer);
}

Store *
store_sql_open(const Statements *statements)
{
	MemoryContext outer = CurrentMemoryContext;
	SqlStore *sql = palloc0(sizeof(SqlStore));

	sql->store = (Store){
		.fetch = sql_fetch,
		.insert = sql_insert,
		.update = sql_update,
		.delete = sql_delete,
		.refresh = sql_refresh,
		.close = sql_close,
	};
	sql->statements = statements;
	sql->key = palloc(statements->layout->ncolumns * sizeof(Datum));
	sql->nulls = palloc(statements->layout->ncolumns);
	SPI_connect();
	MemoryContextSwitchTo(outer);
	return &sql->store;
}

void
store_sql_scan(const Layout *layout, void (*visit)(const Change *row, void *arg), void *arg)
{
	char *sql = psprintf("SELECT %s FROM %s", column_list(layout, STATEMENT_SELECT, false),
						 table_to_sql(layout->relid));
	Change *row = change_create(layout);
	int context = see_all_rows(true);
	Portal portal;

	SPI_connect();
	portal = SPI_cursor_open_with_args(NULL, sql, 0, NULL, NULL, NULL, true, CURSOR_OPT_NO_SCROLL);
	while (SPI_cursor_fetch(portal, true, 1000), SPI_processed > 0)
	{
		SPITupleTable *selected = SPI_tuptable;
		MemoryContext outer = MemoryContextSwitchTo(selected->tuptabcxt);

		for (uint64 i = 0; i < selected->numvals; i++)
		{
			read_selected(layout, selected, i, row->values, row->nulls);
			visit(row, arg);
		}
		MemoryContextSwitchTo(outer);
		SPI_freetuptable(selected);
	}
	SPI_cursor_close(portal);
	SPI_finish();
	SetUserIdAndSecContext(GetUserId(), context);
}

/*
 * For a version (a, b) the condition is
 *
 *		a IS NULL OR b IS NULL OR a < $a OR a = $a AND (b < $b OR b = $b AND (true))
 */
uint64
store_sql_delete_through(const Layout *layout, const Change *version)
{
	char *nulls = palloc(layout->ncolumns);
	StringInfoData sql;
	uint64 deleted;

	for (int i = 0; i < layout->ncolumns; i++)
		nulls[i] = layout->columns[i].role == ROLE_VERSION ? ' ' : 'n';
	initStringInfo(&sql);
	appendStringInfo(&sql, "DELETE FROM %s WHERE ", table_to_sql(layout->relid));
	for (int i = 0; i < layout->nversions; i++)
		appendStringInfo(&sql, "%s IS NULL OR ",
						 quote_identifier(layout_name(layout, layout->versions[i].column)));
	for (int i = 0; i < layout->nversions; i++)
	{
		append_comparison(&sql, layout, &layout->versions[i], true);
		appendStringInfoString(&sql, " OR ");
		append_comparison(&sql, layout, &layout->versions[i], false);
		appendStringInfoString(&sql, " AND (");
	}
	appendStringInfoString(&sql, "true");
	for (int i = 0; i < layout->nversions; i++)
		appendStringInfoChar(&sql, ')');

	SPI_connect();
	if (SPI_execute_with_args(sql.data, layout->ncolumns, parameter_types(layout), version->values,
							  nulls, false, 0) != SPI_OK_DELETE)
		elog(ERROR, "could not delete the rows below a floor");
	deleted = SPI_processed;
	SPI_finish();
	return deleted;
}
