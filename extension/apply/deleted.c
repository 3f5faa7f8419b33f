/*
 * deleted.c
 *		The SQL functions about what is gone: tombstones, purge_tombstones, set_floor and forget.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "apply/keys.h"
#include "apply/parked.h"
#include "apply/queue.h"
#include "catalog/call.h"
#include "merge/bounds.h"
#include "merge/buckets.h"
#include "merge/tombstones.h"

PG_FUNCTION_INFO_V1(lww_tombstones);
PG_FUNCTION_INFO_V1(lww_purge_tombstones);
PG_FUNCTION_INFO_V1(lww_set_floor);
PG_FUNCTION_INFO_V1(lww_forget);

typedef struct Purge
{
	ReturnSetInfo *result;
	TimestampTz before;
	Bounds bounds;
	MemoryContext context;
} Purge;

static SinkPlan *
open_unless_log(FunctionCallInfo fcinfo, const char *what)
{
	Sink *sink = sink_from_call(fcinfo, ShareLock);

	if (sink->mode == MODE_APPEND)
		sink_check_versioned(sink, what);
	return plan_open(sink, RowExclusiveLock);
}

static bool
return_tombstone(const Layout *layout, const Memo *memo, void *arg)
{
	ReturnSetInfo *result = arg;

	if (memo->tombstone != NULL)
		tuplestore_putvalues(result->setResult, result->setDesc,
							 (Datum[]){key_to_jsonb(layout, memo->key),
									   version_to_jsonb(layout, memo->tombstone),
									   TimestampTzGetDatum(memo->deleted_at)},
							 (bool[]){false, is_erasure(layout, memo->tombstone), false});
	return true;
}

Datum
lww_tombstones(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = plan_open(sink_from_call(fcinfo, NoLock), AccessShareLock);

	InitMaterializedSRF(fcinfo, 0);
	if (plan->sink->mode != MODE_APPEND)
		tombstones_scan(plan->layout, GetActiveSnapshot(), return_tombstone, fcinfo->resultinfo);
	plan_close(plan);
	return (Datum) 0;
}

static bool
keep_or_purge(const Layout *layout, const Memo *memo, void *arg)
{
	const Change *tombstone = memo->tombstone;
	Purge *purge = arg;

	/* That of a partial row stays with it.  Values that a key update has put aside go too. */
	if (tombstone == NULL || memo->partial != NULL || memo->deleted_at > purge->before ||
		is_erasure(layout, tombstone))
		return true;
	if (purge->bounds.horizon == NULL ||
		version_compare(layout, tombstone, purge->bounds.horizon) > 0)
	{
		MemoryContext outer = MemoryContextSwitchTo(purge->context);

		MemoryContextReset(purge->context);
		purge->bounds.horizon = change_copy(layout, tombstone);
		MemoryContextSwitchTo(outer);
	}
	return_tombstone(layout, memo, purge->result);
	return false;
}

/* Times and positions in a log compare across keys unless a sink says otherwise. */
static bool
versions_are_global(const SinkPlan *plan)
{
	Oid type = plan->layout->versions[0].type;
	bool by_default = mapping_has_source_versions(plan->mapping) || type == TIMESTAMPTZOID ||
					  type == TIMESTAMPOID || type == DATEOID || type == PG_LSNOID;

	return catalog_query(
			   "SELECT FROM lww.sink WHERE target_id = $1 AND NOT coalesce(global_versions, $2)",
			   arg_int4(plan->sink->target.id), arg_datum(BOOLOID, by_default))
			   .count == 0;
}

Datum
lww_purge_tombstones(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = open_unless_log(fcinfo, "lww.purge_tombstones");
	bool is_safe = plan->sink->mode != MODE_SEQUENCE && versions_are_global(plan);
	Purge purge = {
		.result = (ReturnSetInfo *) fcinfo->resultinfo,
		.before = DatumGetTimestampTz(
			DirectFunctionCall2(timestamptz_mi_interval, TimestampTzGetDatum(GetCurrentTimestamp()),
								call_required(fcinfo, "older_than"))),
		.context = AllocSetContextCreate(CurrentMemoryContext, "lww horizon", ALLOCSET_SMALL_SIZES),
	};

	if (purge.before > GetCurrentTimestamp())
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("older_than must not be negative"));
	if (plan->layout->mark >= 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot purge the tombstones of soft deletes"),
				errdetail("They hold the versions of the deletes, which the marked rows do not."));
	if (!is_safe && !DatumGetBool(call_required(fcinfo, "force")))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot purge safely, since versions may not compare across keys"),
			errdetail(
				"Without its tombstone, a late record would bring a deleted row back unnoticed."),
			errhint(
				"If versions come from one clock or counter, set global_versions on the table's sinks. Otherwise pass force => true to accept that."));

	InitMaterializedSRF(fcinfo, 0);
	buckets_lock(plan->layout, ALL_BUCKETS);
	purge.bounds = bounds_load(plan->layout);
	tombstones_scan(plan->layout, GetLatestSnapshot(), keep_or_purge, &purge);
	if (is_safe)
		bounds_store_horizon(plan->layout, purge.bounds.horizon);
	plan_close(plan);
	return (Datum) 0;
}

Datum
lww_set_floor(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = open_unless_log(fcinfo, "lww.set_floor");
	const Layout *layout = plan->layout;
	NullableDatum version = call_argument(fcinfo, "version").datum;
	Change *floor =
		version.isnull ? NULL : version_from_jsonb(layout, DatumGetJsonbP(version.value));
	bool delete_rows = DatumGetBool(call_required(fcinfo, "delete_rows"));
	uint64 deleted = 0;
	Bounds bounds;

	sink_check_versioned(plan->sink, "lww.set_floor");
	if (floor == NULL && delete_rows)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("delete_rows needs a version"));
	buckets_lock(layout, ALL_BUCKETS);
	bounds = bounds_load(layout);
	if (floor != NULL && bounds.floor != NULL && version_compare(layout, floor, bounds.floor) < 0)
		ereport(NOTICE, errmsg("the floor is higher already, and stays"),
				errhint("To lower it, remove it first with a null version."));
	else
		bounds_store_floor(layout, floor);
	if (delete_rows)
	{
		plan_begin_writing(plan);
		deleted = merge_clear_through(plan->merger, &bounds, floor);
		plan_end_writing(plan);
	}
	plan_close(plan);
	PG_RETURN_INT64(deleted);
}

Datum
lww_forget(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = open_unless_log(fcinfo, "lww.forget");
	Change *key = key_from_jsonb(plan->layout, DatumGetJsonbP(call_required(fcinfo, "key")));
	List *sinks = sinks_of_target(plan->sink->target.id);
	bool found;
	ListCell *cell;

	/* All of them, since parked records are locked too: see parked_retry. */
	buckets_lock(plan->layout, ALL_BUCKETS);
	found = plan->sink->mode == MODE_SEQUENCE && queue_forget(plan, key);
	plan_begin_writing(plan);
	found |= merge_forget(plan->merger, key, DatumGetBool(call_required(fcinfo, "block")));
	plan_end_writing(plan);

	/* Each sink of the table has its own way to find a record's key. */
	foreach (cell, sinks)
	{
		SinkPlan *other = plan_open(lfirst(cell), RowExclusiveLock);

		found |= parked_forget(other, key);
		plan_close(other);
	}
	plan_close(plan);
	PG_RETURN_BOOL(found);
}
