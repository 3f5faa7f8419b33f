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

extern Target target_from_row(QueryRows rows, uint64 row);

/*
 * Refuses a table that shares rows with another target, by partitioning or inheritance.  Their
 * sinks would write the same rows, but have tombstones and buckets of their own.
 */
extern void target_check_alone(Relation table);
extern bool targets_share_rows(const Target *a, const Target *b);

#endif
