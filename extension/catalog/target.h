/*
 * target.h
 *		What the sinks of one table share: its key, its version and its tombstones.
 */
#ifndef LWW_TARGET_H
#define LWW_TARGET_H

#include "datatype/timestamp.h"
#include "utils/relcache.h"

#include "catalog/query.h"

typedef struct Target
{
	int32 id;
	Oid relid; /* invalid once the table has been dropped */
	Oid tombstones;
	List *key_columns;
	List *version_columns;
	const TimestampTz *epochs; /* when its source's positions started again */
	int nepochs;
} Target;

extern Target target_from_row(Rows rows, uint64 row);

/*
 * Finds or makes the table's entry for a sink (0 for a new one), and refuses a key or version
 * on which its other sinks do not agree.  Without key columns, the key is the primary key.
 */
extern int32 target_attach(Oid relid, List *key_columns, List *version_columns, int32 sink_id);

/*
 * Refuses a table that shares rows with another target, by partitioning or inheritance.  Their
 * sinks would write the same rows, but have tombstones and buckets of their own.
 */
extern void target_check_alone(Relation table);

/*
 * Is the tombstone table still there?  Its owner can drop it, or before PostgreSQL 16 turn it into
 * a view.  This locks it, so the answer holds until the transaction ends.
 */
extern bool target_has_tombstone_table(const Target *target);

/*
 * For a sink that moves to another table: copies the tombstones, floor, horizon and epochs of its
 * old target, unless the new one has other sinks.  Returns whether it did.
 */
extern bool target_inherit(int32 target_id, const Target *old);

/*
 * Records that the tombstone table is to be dropped with its target, or with the extension.
 * pg_dump and pg_upgrade do not keep such dependencies, so this is also called when a sink starts.
 */
extern void target_restore_dependencies(const Target *target);

/* Removes the entry and its tombstones, unless a sink still uses it. */
extern void target_release(const Target *target, bool inherited);

#endif
