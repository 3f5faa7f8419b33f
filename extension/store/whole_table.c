/*
 * whole_table.c
 *		Reads or deletes a table's rows without going by key.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "store/table_sql.h"
#include "store/whole_table.h"

void
table_visit_rows(const Layout *layout, void (*visit)(const Row *row, void *arg), void *arg)
{
	char *sql = psprintf("SELECT %s FROM %s", table_sql_columns(layout, false, false),
						 table_to_sql(layout->relid));
	Row *row = row_create(layout);
	int context = table_sql_see_all_rows(true);
	Portal portal;

	SPI_connect();
	portal = SPI_cursor_open_with_args(NULL, sql, 0, NULL, NULL, NULL, true, CURSOR_OPT_NO_SCROLL);
	while (SPI_cursor_fetch(portal, true, 1000), SPI_processed > 0)
	{
		SPITupleTable *selected = SPI_tuptable;
		MemoryContext outer = MemoryContextSwitchTo(selected->tuptabcxt);

		for (uint64 i = 0; i < selected->numvals; i++)
		{
			table_sql_read(layout, selected, i, row);
			visit(row, arg);
		}
		MemoryContextSwitchTo(outer);
		SPI_freetuptable(selected);
	}
	SPI_cursor_close(portal);
	SPI_finish();
	SetUserIdAndSecContext(GetUserId(), context);
}

uint64
table_delete_through(const Layout *layout, const Row *version)
{
	char *nulls = palloc(layout->ncolumns);
	char *sql = psprintf("DELETE FROM %s WHERE %s", table_to_sql(layout->relid),
						 table_sql_is_through(layout));
	uint64 deleted;

	for (int i = 0; i < layout->ncolumns; i++)
		nulls[i] = layout->columns[i].role == ROLE_VERSION ? ' ' : 'n';

	SPI_connect();
	if (SPI_execute_with_args(sql, layout->ncolumns, table_sql_parameter_types(layout),
							  version->values, nulls, false, 0) != SPI_OK_DELETE)
		elog(ERROR, "could not delete the rows below a floor");
	deleted = SPI_processed;
	SPI_finish();
	return deleted;
}
