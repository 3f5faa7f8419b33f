/*
 * digests.c
 *		lww.purge_digests: forgets what old deltas held.
 */
#include "postgres.h"

#include "catalog/call.h"
#include "pipeline/plan_cache.h"
#include "rule/sequence/digests.h"
#include "store/buckets.h"

PG_FUNCTION_INFO_V1(lww_purge_digests);

/* A table in another mode has none. */
Datum
lww_purge_digests(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = plan_open(sink_from_call(fcinfo, ShareLock), RowExclusiveLock);
	Datum older_than = call_required(fcinfo, "older_than");
	int64 purged;

	buckets_lock(plan->layout, ALL_BUCKETS);
	purged = digests_purge(plan, older_than);
	plan_close(plan);
	PG_RETURN_INT64(purged);
}
