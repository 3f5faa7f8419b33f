/*
 * tombstone_table.h
 *		Makes, alters, checks and copies the table that holds a target's tombstones.
 */
#ifndef LWW_TOMBSTONE_TABLE_H
#define LWW_TOMBSTONE_TABLE_H

#include "executor/tuptable.h"
#include "nodes/parsenodes.h"

#include "catalog/layout.h"

/* For a Layout that has its key and its version. */
extern Oid tombstone_table_create(Relation target, const Layout *layout);
extern void tombstone_table_drop(const Target *target);

/* Makes it go with its target or with the extension.  pg_dump and pg_upgrade lose that. */
extern void tombstone_table_restore_dependencies(const Target *target);

/* Raises unless it is still as it was made, and sets the Layout's tombstones_index. */
extern void tombstone_table_check(Layout *layout);

/* Its owner can drop it, or turn it into a view.  If it is a table, a lock now keeps it one. */
extern bool tombstone_table_exists(const Target *target);
extern bool tombstone_table_has_rows(const Target *target);
extern bool tombstone_table_has_waiting_patches(const Target *target);

/*
 * Visits its rows, each in a memory context that is then reset, until the visitor returns true.
 * Returns whether it did.  This needs no Layout, so it works while the table's sinks do not.
 */
typedef bool (*TombstoneVisitor)(TupleTableSlot *row, void *arg);
extern bool tombstone_table_scan(const Target *target, TombstoneVisitor visit, void *arg);

/* The row's "partial" or "moved", or NULL. */
extern Jsonb *tombstone_row_jsonb(TupleTableSlot *row, const char *column);

/* Carries out an ALTER TABLE of it, from within an event trigger. */
extern void tombstone_table_alter(Oid relid, AlterTableStmt *statement, const char *sql);

/* Gives it a column for places, if its target has one. */
extern void tombstone_table_follow_place(const Target *target);

/* The copy goes into a table of the same shape that has just been made. */
extern bool tombstone_tables_match(Oid left, Oid right);
extern void tombstone_table_copy(Oid old_relid, Oid new_relid);

#endif
