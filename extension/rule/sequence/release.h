/*
 * release.h
 *		Queues the records that come before their turn, and lets them go when it has come.
 */
#ifndef LWW_RELEASE_H
#define LWW_RELEASE_H

#include "rule/rule.h"

/* As a Rule's "keep_early", "skip_gap" and "give_up_on". */
extern Backlog *release_after_queueing(const SinkPlan *plan, BatchItem *items, int count);
extern Backlog *release_after_skipping_gap(const SinkPlan *plan, const Row *key);
extern Backlog *release_after_giving_up(const SinkPlan *plan, const Edit *edit);

#endif
