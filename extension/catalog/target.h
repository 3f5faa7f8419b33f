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

/* If the entry is new, gives it the deletes that its sink has read into another table. */
extern bool target_inherit(int32 target_id, const Target *old);

/* Makes the tombstones go with their table or the extension, which pg_dump and pg_upgrade lose. */
extern void target_restore_dependencies(const Target *target);

/* Removes the entry and its tombstones, unless a sink still uses it. */
extern void target_release(const Target *target, bool inherited);

#endif
