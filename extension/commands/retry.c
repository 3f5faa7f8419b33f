/*
 * retry.c
 *		lww.retry, lww.discard and lww.skip_gap: what a user does about records that have not
 *		landed.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "catalog/call.h"
#include "compat.h"
#include "map/identify.h"
#include "map/row_json.h"
#include "pipeline/pipeline.h"
#include "pipeline/retry.h"
#include "rule/rules.h"
#include "store/buckets.h"

PG_FUNCTION_INFO_V1(lww_retry);
PG_FUNCTION_INFO_V1(lww_discard);
PG_FUNCTION_INFO_V1(lww_skip_gap);

static FmgrInfo *
find_rewrite(NullableDatum argument)
{
	Oid function = DatumGetObjectId(argument.value);
	Oid record_type = get_rel_type_id(catalog_relid("record"));
	FmgrInfo *rewrite = palloc(sizeof(FmgrInfo));
	Oid *types;
	int nargs;

	if (argument.isnull)
		return NULL;
	if (get_func_name(function) == NULL ||
		get_func_signature(function, &types, &nargs) != record_type || nargs != 1 ||
		types[0] != record_type || get_func_retset(function) ||
		get_func_prokind(function) != PROKIND_FUNCTION)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("rewrite must be a function that takes an lww.record and returns one"));
	if (object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, get_func_name(function));
	fmgr_info(function, rewrite);
	return rewrite;
}

/* Records that are parked while this runs, as deltas that prove bad in their turn, are left alone.
 */
Datum
lww_retry(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_from_call(fcinfo, ShareLock);
	Arg ids = call_argument(fcinfo, "ids");
	FmgrInfo *rewrite = find_rewrite(call_argument(fcinfo, "rewrite").datum);
	ParkedScan scan = {.ids = &ids, .last_id = parked_last_id()};
	Job job = {.ignores_horizon = DatumGetBool(call_required(fcinfo, "force"))};
	Retry retry;

	job.plan = plan_open(sink, RowExclusiveLock);
	retry = retry_begin(job.plan, scan);
	retry.rewrite = rewrite;
	pipeline_drain(&job, &retry.backlog);
	plan_close(job.plan);
	return counts_return(fcinfo, &job.counts);
}

static void
give_up_on_record(SinkPlan *plan, const Parked *parked)
{
	Edit *edits = identify_keys_and_versions(plan->mapping, &parked->record);

	if (edits == NULL)
		ereport(
			NOTICE,
			errmsg("parked record " INT64_FORMAT " does not show its key and number", parked->id),
			errhint("If it leaves a gap in lww.gaps, close that with lww.skip_gap."));
	for_each_edit (edit, edits)
		pipeline_drain(&(Job){plan}, plan->rule->give_up_on(plan, edit));
}

/* The rule has gone past a record that is too late, and has another in the place of a tie. */
static bool
is_awaited(const Parked *parked)
{
	return parked->kind != FAULT_TOO_LATE && parked->kind != FAULT_TIE;
}

/* Tells the rule that these records will never come. */
static void
give_up_on_parked(const Sink *sink, Arg ids)
{
	SinkPlan *plan = plan_open(sink, RowExclusiveLock);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww discard", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	ParkedScan scan = {sink, &ids};
	ListCell *cell;

	buckets_lock(plan->layout, ALL_BUCKETS);
	for (List *batch; (batch = parked_next(&scan, BATCH_MAX_RECORDS)) != NIL;
		 MemoryContextReset(context))
		foreach (cell, batch)
			if (is_awaited(lfirst(cell)))
				give_up_on_record(plan, lfirst(cell));
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	plan_close(plan);
}

Datum
lww_discard(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_from_call(fcinfo, ShareLock);
	Arg ids = call_argument(fcinfo, "ids");

	if (ids.datum.isnull)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("ids must not be null"),
				errhint("To discard all, pass ARRAY(SELECT id FROM lww.parked WHERE sink = %s).",
						quote_literal_cstr(sink->name)));
	if (rule_named(sink->mode)->give_up_on != NULL)
		give_up_on_parked(sink, ids);
	PG_RETURN_INT64(parked_discard(sink, ids));
}

Datum
lww_skip_gap(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = plan_open(sink_from_call(fcinfo, ShareLock), RowExclusiveLock);
	Backlog *behind_gap = NULL;
	Job job = {plan};

	buckets_lock(plan->layout, ALL_BUCKETS);
	if (plan->rule->skip_gap != NULL)
		behind_gap = plan->rule->skip_gap(
			plan, key_from_jsonb(plan->layout, DatumGetJsonbP(call_required(fcinfo, "key"))));
	if (behind_gap == NULL)
		ereport(ERROR, errcode(ERRCODE_NO_DATA_FOUND),
				errmsg("sink \"%s\" has no gap for that key", plan->sink->name),
				errhint("lww.gaps lists those that have one."));
	pipeline_drain(&job, behind_gap);
	plan_close(plan);
	return counts_return(fcinfo, &job.counts);
}
