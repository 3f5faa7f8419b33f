/*
 * bounds.h
 *		A target's floor and horizon, which stand in for tombstones that are not there.
 *
 * Only a holder of all the buckets changes them, so they are read after taking any.
 */
#ifndef LWW_BOUNDS_H
#define LWW_BOUNDS_H

#include "map/row.h"

/* What is known about all keys of a table.  The first two are versions, or NULL. */
typedef struct Bounds
{
	const Row *floor;   /* nothing at or below it counts */
	const Row *horizon; /* tombstones at or below it may have been purged */
	bool any_partial;   /* some key has, or once had, more kept aside than a tombstone */
	bool any_tie;       /* some sink, perhaps of another table, has a tie parked */
} Bounds;

extern Bounds bounds_load(const Layout *layout);
extern void bounds_store_floor(const Layout *layout, const Row *floor);
extern void bounds_store_horizon(const Layout *layout, const Row *horizon);

/* Sets any_partial.  That needs only the bucket of the key that it is about. */
extern void bounds_note_partial(const Layout *layout, Bounds *bounds);

#endif
