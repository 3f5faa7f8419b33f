/*
 * restart.h
 *		Notices when a source's positions seem to have started again, for lww.status to say so.
 */
#ifndef LWW_RESTART_H
#define LWW_RESTART_H

#include "map/item.h"
#include "rule/plan.h"

/* Takes records that have just come, once they are written. */
extern void restart_watch(const SinkPlan *plan, const BatchItem *items, int count);

#endif
