/*
 * gaps.h
 *		Finds the keys whose gaps have lasted for the sink's gap_timeout.
 */
#ifndef LWW_GAPS_H
#define LWW_GAPS_H

#include "rule/plan.h"

typedef struct Gap
{
	Jsonb *key;
	int64 last_number; /* the last one before it */
} Gap;

/* Was any overdue at that time?  This takes no lock, and may count one that the next leaves out. */
extern bool gaps_any_overdue(const Sink *sink, TimestampTz at);

/*
 * A List of up to "limit" Gaps.  A record that has come, and is parked until some other row does,
 * is not missing, and leaves no gap.  The caller holds all the buckets.
 */
extern List *gaps_overdue(const SinkPlan *plan, TimestampTz at, int limit);

#endif
