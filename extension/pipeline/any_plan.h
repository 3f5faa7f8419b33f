/*
 * any_plan.h
 *		Finds a plan for work that belongs to a table, and that any of its sinks can do.
 */
#ifndef LWW_ANY_PLAN_H
#define LWW_ANY_PLAN_H

#include "pipeline/plan_cache.h"

/* As plan_open, for writing.  Returns NULL if no sink fits the table just now. */
extern SinkPlan *plan_open_any(const Target *target);

#endif
