/*
 * statements.c
 *		Reads and writes a table with prepared statements, one row to a statement.
 *
 * So triggers, foreign keys, partitions, policies and other extensions see what they would see
 * from an application.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "store/statements.h"
#include "store/table_sql.h"

typedef enum Statement
{
	STATEMENT_SELECT,
	STATEMENT_INSERT,
	STATEMENT_UPDATE,
	STATEMENT_DELETE,
	STATEMENT_COUNT
} Statement;

typedef struct Statements
{
	const Layout *layout;
	SPIPlanPtr plans[STATEMENT_COUNT];
	MemoryContextCallback release;
} Statements;

typedef struct SqlStore
{
	Store store;
	const Statements *statements;
	Keys keys;
	const Row *key;          /* the one that was last sought */
	SPITupleTable *selected; /* its rows */
	uint64 next_row;
	char *nulls;
} SqlStore;

static char *
statement_text(const Layout *layout, Statement statement)
{
	char *table = table_to_sql(layout->relid);
	char *columns = table_sql_columns(layout, statement == STATEMENT_UPDATE, false);
	char *parameters = table_sql_columns(layout, statement == STATEMENT_UPDATE, true);

	switch (statement)
	{
		case STATEMENT_SELECT:
			return psprintf("SELECT %s, xmin FROM %s WHERE %s FOR NO KEY UPDATE", columns, table,
							table_sql_has_key(layout));
		case STATEMENT_INSERT:
			return psprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE VALUES (%s)", table,
							columns, parameters);
		case STATEMENT_UPDATE:
			return psprintf("UPDATE %s SET (%s) = ROW (%s) WHERE %s", table, columns, parameters,
							table_sql_has_key(layout));
		default:
			return psprintf("DELETE FROM %s WHERE %s", table, table_sql_has_key(layout));
	}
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
static void *
prepare(const Layout *layout)
{
	Statements *statements = palloc0(sizeof(Statements));
	Oid *types = table_sql_parameter_types(layout);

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
		context = table_sql_see_all_rows(statement == STATEMENT_SELECT);
		plan = SPI_prepare(statement_text(layout, statement), layout->ncolumns, types);

		if (plan == NULL || SPI_keepplan(plan) != 0)
			elog(ERROR, "could not prepare a statement: %s", SPI_result_code_string(SPI_result));
		statements->plans[statement] = plan;
		SetUserIdAndSecContext(GetUserId(), context);
	}
	SPI_finish();
	return statements;
}

/* A SELECT or a DELETE is given only the key. */
static uint64
execute(SqlStore *sql, Statement statement, const Row *row)
{
	const Layout *layout = sql->statements->layout;
	MemoryContext outer = CurrentMemoryContext;
	int context = table_sql_see_all_rows(statement == STATEMENT_SELECT);

	for (int i = 0; i < layout->ncolumns; i++)
	{
		bool is_given = statement == STATEMENT_SELECT || statement == STATEMENT_DELETE
							? layout->columns[i].role == ROLE_KEY
							: column_is_written(layout, i) && !row->nulls[i];

		sql->nulls[i] = is_given ? ' ' : 'n';
	}
	if (SPI_execute_plan(sql->statements->plans[statement], row->values, sql->nulls, false, 0) < 0)
		elog(ERROR, "could not execute a statement");
	SetUserIdAndSecContext(GetUserId(), context);
	MemoryContextSwitchTo(outer);
	return SPI_processed;
}

/* A unique index does not reach across the children of plain inheritance. */
static void
sql_seek(Store *store, int key)
{
	SqlStore *sql = (SqlStore *) store;

	store->suppressed = false;
	SPI_freetuptable(sql->selected);
	sql->key = sql->keys.rows[key];
	sql->next_row = 0;
	if (execute(sql, STATEMENT_SELECT, sql->key) > 1)
		ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
				errmsg("table \"%s\" and its children have several rows for one key",
					   get_rel_name(sql->statements->layout->relid)));
	sql->selected = SPI_tuptable;
}

static bool
sql_next_row(Store *store, Row *row)
{
	SqlStore *sql = (SqlStore *) store;

	if (sql->next_row == sql->selected->numvals)
		return false;
	table_sql_read(sql->statements->layout, sql->selected, sql->next_row, row);
	row->written_by = DatumGetTransactionId(
		SPI_getbinval(sql->selected->vals[sql->next_row++], sql->selected->tupdesc,
					  sql->selected->tupdesc->natts, &(bool){false}));
	return true;
}

static void
sql_insert(Store *store, const Row *row)
{
	store->suppressed = execute((SqlStore *) store, STATEMENT_INSERT, row) == 0;
}

/* The row is locked, so if nothing was written, a trigger chose so or a policy hid the row. */
static bool
change_row(SqlStore *sql, Statement statement, const Row *row)
{
	Oid relid = sql->statements->layout->relid;
	bool unwritten = execute(sql, statement, row) == 0;

	sql->store.suppressed = unwritten && statement == STATEMENT_UPDATE;
	if (unwritten && check_enable_rls(relid, InvalidOid, true) == RLS_ENABLED)
		ereport(ERROR, errcode(ERRCODE_WITH_CHECK_OPTION_VIOLATION),
				errmsg("row-level security does not let the sink change this row of table \"%s\"",
					   get_rel_name(relid)));
	return true;
}

static bool
sql_update(Store *store, const Row *row)
{
	return change_row((SqlStore *) store, STATEMENT_UPDATE, row);
}

static bool
sql_delete(Store *store)
{
	return change_row((SqlStore *) store, STATEMENT_DELETE, ((SqlStore *) store)->key);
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

static Store *
open_target(const StorePlan *plan, Keys keys)
{
	MemoryContext outer = CurrentMemoryContext;
	SqlStore *sql = palloc0(sizeof(SqlStore));

	sql->store = (Store){
		.seek = sql_seek,
		.next_row = sql_next_row,
		.insert = sql_insert,
		.update = sql_update,
		.delete = sql_delete,
		.refresh = sql_refresh,
		.close = sql_close,
	};
	sql->statements = plan->prepared;
	sql->keys = keys;
	sql->nulls = palloc(plan->layout->ncolumns);
	SPI_connect();
	MemoryContextSwitchTo(outer);
	return &sql->store;
}

static bool
is_unobserved(int nkeys)
{
	return false;
}

const StoreKind statement_store = {
	.prepare = prepare,
	.open = open_target,
	.is_unobserved = is_unobserved,
};
