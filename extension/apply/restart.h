/*
 * restart.h
 *		Notices when a source's positions seem to have started again, for lww.status to say so.
 */
#ifndef LWW_RESTART_H
#define LWW_RESTART_H

#include "apply/batch.h"

extern void restart_watch(const SinkPlan *plan, const Verdict *verdicts, int count);

#endif
