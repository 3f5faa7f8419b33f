/*
 * newcomers.h
 *		Applies a table's deletes to rows that were elsewhere when those were read.
 */
#ifndef LWW_NEWCOMERS_H
#define LWW_NEWCOMERS_H

#include "map/row.h"

/*
 * Notes that all rows at or below the version have been deleted; or with NULL, that they count
 * again.  A floor alone does not say so.  The caller holds all the buckets.
 */
extern void newcomers_note_clearing(const Layout *layout, const Row *version);

/* That version, or NULL. */
extern const Row *newcomers_cleared_through(const Layout *layout);

/*
 * "part" has the rows.  It is the target's table, or one that has just come to be under that.
 * Returns whether one that is made of patches stays, and may have columns that a delete has missed.
 */
extern bool newcomers_apply_deletes(const Target *target, Oid part, const char *soft_delete,
									bool takes_patches);

#endif
