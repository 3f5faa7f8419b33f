/*
 * foreign_keys.h
 *		The foreign keys that act on other rows: ON DELETE or ON UPDATE CASCADE, SET NULL and SET
 *		DEFAULT.
 *
 * Columns go by name, since partitions number them as they like.
 */
#ifndef LWW_FOREIGN_KEYS_H
#define LWW_FOREIGN_KEYS_H

#include "nodes/pg_list.h"

typedef struct ForeignKey
{
	Oid oid;
	char *name;
	Oid child;
	List *child_columns;
	List *parent_columns;
	Oid *parent_types;

	bool delete_cascades;
	List *set_on_delete; /* the child's columns that a delete changes instead */
	bool acts_on_update;

	/* Locks the rows that refer to the values $1, $2 and so on, and selects tableoid and ctid. */
	char *children_query;
} ForeignKey;

/* The table's columns to which such keys refer, also in a partition; or just those for updates. */
extern List *foreign_keys_referenced_columns(Oid relid, bool only_for_updates);

/*
 * Those that refer to the rows which this table itself stores, and by which an action can reach a
 * table that has a sink.  This locks their child tables.
 */
extern List *foreign_keys_toward_sinks(Oid relid);

#endif
