/*
 * screen.h
 *		Finds the records that break a constraint by themselves, without writing them.
 */
#ifndef LWW_SCREEN_H
#define LWW_SCREEN_H

#include "pipeline/batch.h"

/*
 * Says for each of the items whether it is such a suspect, and moves to the front those that can go
 * there.  Returns NULL, and moves nothing, if it finds none or the batch does not suit screening.
 */
extern bool *batch_screen(Batch *batch, BatchItem **items, int count);

#endif
