/*
 * row_origin.c
 *		Finds a key's tuple by a query, which serves any kind of table, and reads its header.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/table.h"
#include "catalog/pg_am.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "rule/append/row_origin.h"
#include "store/table_sql.h"

static char *
query_text(const Layout *layout)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "SELECT tableoid, ctid FROM %s", table_to_sql(layout->relid));
	for (int i = 0; i < layout->nkeys; i++)
	{
		appendStringInfoString(&sql, i > 0 ? " AND " : " WHERE ");
		table_sql_compare(&sql, layout, &layout->keys[i], false);
	}
	return sql.data;
}

/* Sets the tuple's table and its place there.  Fails if the key has no row. */
static bool
locate_row(const Layout *layout, const Row *key, HeapTuple tuple)
{
	char *nulls = palloc(layout->ncolumns);
	int context = table_sql_see_all_rows(true);
	bool found;

	for (int i = 0; i < layout->ncolumns; i++)
		nulls[i] = layout->columns[i].role == ROLE_KEY ? ' ' : 'n';
	SPI_connect();
	if (SPI_execute_with_args(query_text(layout), layout->ncolumns,
							  table_sql_parameter_types(layout), key->values, nulls, false, 1) < 0)
		elog(ERROR, "could not look for a row");
	if ((found = SPI_processed > 0))
	{
		HeapTuple row = SPI_tuptable->vals[0];
		bool isnull;

		tuple->t_tableOid = DatumGetObjectId(SPI_getbinval(row, SPI_tuptable->tupdesc, 1, &isnull));
		tuple->t_self =
			*(ItemPointer) DatumGetPointer(SPI_getbinval(row, SPI_tuptable->tupdesc, 2, &isnull));
	}
	SPI_finish();
	SetUserIdAndSecContext(GetUserId(), context);
	return found;
}

/* Freezing leaves the raw xmin as it was.  The ids are compared as distances, since they wrap. */
static bool
header_is_untouched_since(HeapTupleHeader header, TransactionId since)
{
	return !(header->t_infomask & HEAP_UPDATED) &&
		   HeapTupleHeaderGetRawXmin(header) - since < ReadNextTransactionId() - since;
}

bool
row_is_untouched_since(const Layout *layout, const Row *key, TransactionId since)
{
	HeapTupleData tuple;
	Relation table;
	Buffer buffer;
	bool is_untouched = false;

	/* These two keep a table's rows elsewhere. */
	if (OidIsValid(get_extension_oid("citus", true)) ||
		OidIsValid(get_extension_oid("timescaledb", true)) || !locate_row(layout, key, &tuple))
		return false;
	table = table_open(tuple.t_tableOid, AccessShareLock);
	if (table->rd_rel->relam == HEAP_TABLE_AM_OID &&
		heap_fetch(table, SnapshotAny, &tuple, &buffer, false))
	{
		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		is_untouched = header_is_untouched_since(tuple.t_data, since);
		UnlockReleaseBuffer(buffer);
	}
	table_close(table, NoLock);
	return is_untouched;
}
