/*
 * plan_cache.h
 *		Compiles a sink's plan, and keeps it from call to call.
 */
#ifndef LWW_PLAN_CACHE_H
#define LWW_PLAN_CACHE_H

#include "pipeline/streak.h"
#include "rule/plan.h"

/*
 * Locks the sink's table, and acts as the table's owner until plan_close: its triggers and
 * defaults are that role's code.  The caller holds the sink's lock.  An error needs no cleanup.
 */
extern SinkPlan *plan_open(const Sink *sink, LOCKMODE mode);
extern void plan_recompile(SinkPlan *plan); /* after we have altered the table ourselves */
extern void plan_close(SinkPlan *plan);

/* A Streak that lasts as long as the plan, for a caller that has no better place for one. */
extern Streak *plan_streak(SinkPlan *plan);

/*
 * Between these, the table's constraints are checked at once.  One that waited for the commit
 * could not be traced to its record, and would run as the caller instead of the table's owner.
 */
extern void plan_begin_writing(const SinkPlan *plan);
extern void plan_end_writing(const SinkPlan *plan);

#endif
