/*
 * plan.h
 *		All that is compiled from a sink's settings and its table, stage by stage.
 */
#ifndef LWW_PLAN_H
#define LWW_PLAN_H

#include "map/mapping.h"
#include "map/shard.h"
#include "store/cascade.h"
#include "store/store.h"

/* pipeline/plan_cache.h makes these, and keeps them from call to call. */
typedef struct SinkPlan
{
	const Sink *sink;
	const Layout *layout;
	Mapping *mapping; /* with its formats and its envelope */
	Shard *shard;     /* or NULL */
	const struct Rule *rule;
	const StorePlan *store;
	const CascadePlan *cascade; /* or NULL */
	bool meets_patches;         /* some sink of the table can write a row in part */
	bool is_newly_mapped;       /* see pipeline/mapped_since.h */
} SinkPlan;

#endif
