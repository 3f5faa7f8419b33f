/*
 * whole_table.h
 *		Reads or deletes a table's rows without going by key, in any kind of table.
 */
#ifndef LWW_WHOLE_TABLE_H
#define LWW_WHOLE_TABLE_H

#include "map/row.h"

/* Visits the columns that the sink writes, in each row that the active snapshot sees. */
extern void table_visit_rows(const Layout *layout, void (*visit)(const Row *row, void *arg),
							 void *arg);

/* Deletes the rows at or below the version, and those without one.  Returns how many. */
extern uint64 table_delete_through(const Layout *layout, const Row *version);

#endif
