/*
 * parked_ties.h
 *		Finds the parked ties that records of some keys may have settled.
 *
 * Such a tie has the hash of its key as its one awaited key.
 */
#ifndef LWW_PARKED_TIES_H
#define LWW_PARKED_TIES_H

#include "catalog/parked.h"

/* The sinks of the target that have any, as a List of their ids. */
extern List *sinks_with_ties(const Target *target);

/* The ids, as a bigint[], of the sink's ties at keys with these hashes; or of all, if that is null.
 */
extern Arg ties_at_keys(int32 sink_id, Arg hashes);

#endif
