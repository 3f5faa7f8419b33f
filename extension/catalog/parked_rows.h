/*
 * parked_rows.h
 *		Keeps the rows in lww.parked in step with their table's columns.
 */
#ifndef LWW_PARKED_ROWS_H
#define LWW_PARKED_ROWS_H

#include "nodes/nodes.h"

#include "catalog/target.h"

/* After a statement that has altered the table.  Raises if they cannot follow it. */
extern void parked_rows_follow(const Target *target, Node *statement);

#endif
