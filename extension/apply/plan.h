/*
 * plan.h
 *		All that is compiled from a sink's settings and its table, kept from call to call.
 */
#ifndef LWW_PLAN_H
#define LWW_PLAN_H

#include "apply/bet.h"
#include "apply/shard.h"
#include "catalog/role.h"
#include "map/mapping.h"
#include "merge/merge.h"

typedef struct SinkPlan
{
	const Sink *sink;
	Layout *layout;
	Mapping *mapping;
	Merger *merger;
	Shard *shard;
	Bet bet;          /* of lww.apply_batch */
	int worker;       /* for BATCH_OWN_KEYS; the caller sets it */
	char *deferrable; /* the table's constraints that are, as SET CONSTRAINTS lists them */
	char *deferred;   /* those of them that start out so */

	/* private */
	MemoryContext context;
	int32 sink_id;
	int64 revision;
	uint64 catalog_generation;
	RoleSwitch caller;
} SinkPlan;

/*
 * Locks the sink's table, and acts as the table's owner until plan_close: its triggers and
 * defaults are that role's code.  The caller holds the sink's lock.  An error needs no cleanup.
 */
extern SinkPlan *plan_open(const Sink *sink, LOCKMODE mode);
extern void plan_recompile(SinkPlan *plan); /* after we have altered the table ourselves */
extern void plan_close(SinkPlan *plan);

/*
 * Between these, the table's constraints are checked at once.  One that waited for the commit
 * could not be traced to its record, and would run as the caller instead of the table's owner.
 */
extern void plan_begin_writing(const SinkPlan *plan);
extern void plan_end_writing(const SinkPlan *plan);

#endif
