/*
 * park_stage.h
 *		Parks the records of a batch that are at fault, and lets go those that no longer are.
 */
#ifndef LWW_PARK_STAGE_H
#define LWW_PARK_STAGE_H

#include "pipeline/batch.h"

extern void batch_park(Batch *batch);

#endif
