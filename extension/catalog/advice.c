/*
 * advice.c
 *		Tells a sink's creator what in its table falls outside the promise.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "catalog/advice.h"

#define TABLES "(SELECT $1 UNION SELECT relid FROM pg_partition_tree($1))"
#define INVOLVES_TABLES "(conrelid IN " TABLES " OR confrelid IN " TABLES ")"

/* Each query finds the names of one kind of thing about the table $1. */
static const struct
{
	const char *what;
	const char *why;
	const char *query;
} topics[] = {
	{"triggers that can rewrite a row",
	 "If one changes a mapped column, or skips a row, the result can depend on the order of the records.",
	 "SELECT DISTINCT tgname AS name FROM pg_trigger WHERE tgrelid IN " TABLES
	 " AND tgtype & 3 = 3 AND tgenabled <> 'D' ORDER BY 1"},
	{"constraints that span rows",
	 "A record that one of them refuses waits in lww.parked, and is retried. The table is right once nothing waits.",
	 "SELECT conname AS name FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 AND " INVOLVES_TABLES
	 " UNION SELECT relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid"
	 " WHERE indrelid IN " TABLES " AND indexrelid <> $2 AND NOT relispartition"
	 " AND (indisunique OR indisexclusion) ORDER BY 1"},
};

static void
advise(List *names, const char *what, const char *why)
{
	if (names != NIL)
		ereport(NOTICE, errmsg("the table has %s: %s", what, names_to_sql(names)),
				errdetail("%s", why));
}

void
advise_on_table(const Layout *layout)
{
	List *local = NIL;

	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role == ROLE_LOCAL)
			local = lappend(local, layout_name(layout, i));
	advise(
		local, "local columns",
		"Records never set them, and they are lost with a delete, even one that a later record undoes.");

	for (size_t i = 0; i < lengthof(topics); i++)
	{
		QueryRows rows = catalog_query(topics[i].query, arg_datum(REGCLASSOID, layout->relid),
									   arg_datum(REGCLASSOID, layout->key_index));
		List *names = NIL;

		for (uint64 row = 0; row < rows.count; row++)
			names = lappend(names, NameStr(*DatumGetName(rows_datum(rows, row, "name").value)));
		advise(names, topics[i].what, topics[i].why);
	}
}
