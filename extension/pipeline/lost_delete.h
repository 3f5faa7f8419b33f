/*
 * lost_delete.h
 *		Notices a delete that compaction has replaced with the null that followed it.
 */
#ifndef LWW_LOST_DELETE_H
#define LWW_LOST_DELETE_H

#include "pipeline/batch.h"

/* After the batch is written: puts each such null at fault, so that it is parked and not skipped.
 */
extern void batch_find_lost_deletes(Batch *batch);

#endif
