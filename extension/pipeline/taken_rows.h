/*
 * taken_rows.h
 *		Parks the rows that a foreign key's action takes from a sink's table, and makes edits of
 *		them again.
 */
#ifndef LWW_TAKEN_ROWS_H
#define LWW_TAKEN_ROWS_H

#include "catalog/parked.h"
#include "map/edit.h"
#include "store/cascade.h"

/* A KeeperFinder. */
extern RowKeeper *taken_rows_keeper(Oid relid);

/* The upsert that puts the row back.  NULL, with a fault, if it no longer fits the table. */
extern Edit *taken_row_edit(const Layout *layout, const TakenRow *taken, const Fault **fault);

extern bool taken_row_has_key(const Layout *layout, const TakenRow *taken, const Row *key);

#endif
