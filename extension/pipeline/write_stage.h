/*
 * write_stage.h
 *		Takes a batch's edits through the rule and the store, and finds the records at fault.
 */
#ifndef LWW_WRITE_STAGE_H
#define LWW_WRITE_STAGE_H

#include "pipeline/batch.h"

/* Locks the buckets of the edits, and gives each its outcome.  A record at fault leaves no trace.
 */
extern void batch_write(Batch *batch);

#endif
