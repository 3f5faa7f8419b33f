/*
 * settled_ties.h
 *		Removes the parked ties that a batch's records have settled.
 */
#ifndef LWW_SETTLED_TIES_H
#define LWW_SETTLED_TIES_H

#include "pipeline/batch.h"

/* After the batch's own ties have been parked, since it may have settled those too. */
extern void batch_remove_settled_ties(Batch *batch);

#endif
