/*
 * map_stage.h
 *		Takes a batch's records through their format, their envelope and the mapping.
 */
#ifndef LWW_MAP_STAGE_H
#define LWW_MAP_STAGE_H

#include "pipeline/batch.h"

/* Gives each item its edits or its fault, and writes nothing. */
extern void batch_map(Batch *batch);

#endif
