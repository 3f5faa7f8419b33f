/*
 * target_define.h
 *		Makes and removes a table's entry in lww.target, as sinks come to it and go.
 */
#ifndef LWW_TARGET_DEFINE_H
#define LWW_TARGET_DEFINE_H

#include "catalog/target.h"

/* Raises unless the current user may give the table a sink. */
extern void target_check_owned(Oid relid);

/*
 * Finds or makes the table's entry for a sink (0 for a new one), and refuses a key or version
 * on which its other sinks do not agree.  Without key columns, the key is the primary key.
 */
extern int32 target_attach(Oid relid, List *key_columns, List *version_columns, int32 sink_id);

/* If the entry is new, gives it the deletes that its sink has read into another table. */
extern bool target_inherit(int32 target_id, const Target *old);

/* Removes the entry and its tombstones, unless a sink still uses it. */
extern void target_release(const Target *target, bool inherited);

#endif
