/*
 * deleted.c
 *		The SQL functions about what has been deleted.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/timestamp.h"

#include "apply/keys.h"
#include "apply/plan.h"
#include "merge/tombstones.h"

PG_FUNCTION_INFO_V1(lww_tombstones);

static void
return_tombstone(const Layout *layout, const Change *tombstone, TimestampTz deleted_at, void *arg)
{
	ReturnSetInfo *result = arg;
	Datum values[] = {key_to_jsonb(layout, tombstone), version_to_jsonb(layout, tombstone),
					  TimestampTzGetDatum(deleted_at)};
	bool nulls[] = {false, false, false};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
lww_tombstones(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = plan_open(sink_from_call(fcinfo, ShareLock), AccessShareLock);

	InitMaterializedSRF(fcinfo, 0);
	tombstones_scan(plan->layout, return_tombstone, fcinfo->resultinfo);
	plan_close(plan);
	return (Datum) 0;
}
