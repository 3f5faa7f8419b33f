/*
 * table_sql.h
 *		The parts of SQL statements on a target table, in which $n is its nth attribute.
 */
#ifndef LWW_TABLE_SQL_H
#define LWW_TABLE_SQL_H

#include "executor/spi.h"

#include "map/row.h"

/* The columns that the sink writes, by name or as parameters.  An UPDATE cannot set them all. */
extern char *table_sql_columns(const Layout *layout, bool for_update, bool as_parameters);

/* Writes "column = $n" or "column < $n", with the type's own operator and the key's collation. */
extern void table_sql_compare(StringInfo sql, const Layout *layout, const SortColumn *sort,
							  bool is_less);

/* Conditions: the row has the key; its version is at or below the given one, or it has none. */
extern char *table_sql_has_key(const Layout *layout);
extern char *table_sql_is_through(const Layout *layout);

extern Oid *table_sql_parameter_types(const Layout *layout);

/* Spreads a result row of table_sql_columns() out to the columns of the Layout. */
extern void table_sql_read(const Layout *layout, const SPITupleTable *selected, uint64 number,
						   Row *row);

/*
 * The rule must see a row even if a policy hides it, or an old record would pass for an insert.
 * If "wanted", this lifts FORCE ROW LEVEL SECURITY from the table's owner, as foreign key checks
 * do. The result is the security context to go back to.
 */
extern int table_sql_see_all_rows(bool wanted);

#endif
