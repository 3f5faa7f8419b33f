/*
 * status.c
 *		What sessions learn of the workers: the functions behind the views.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_authid.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "catalog/offsets.h"
#include "runtime/health.h"

PG_FUNCTION_INFO_V1(lww_activity);
PG_FUNCTION_INFO_V1(lww_end_offsets);

/* A view may call us before it has filtered its rows, so this is no error. */
static Sink *
visible_sink(int32 id)
{
	Sink *sink = sink_by_id(id, NoLock);

	return sink != NULL &&
				   (sink_is_callers(sink) || has_privs_of_role(GetUserId(), ROLE_PG_MONITOR))
			   ? sink
			   : NULL;
}

static Datum
pid_array(const int *pids, int count)
{
	Datum *elements = palloc(count * sizeof(Datum));

	for (int i = 0; i < count; i++)
		elements[i] = Int32GetDatum(pids[i]);
	return arg_array(INT4OID, elements, count).datum.value;
}

static double
lag_seconds(const Activity *activity)
{
	return activity->lag > 0 ? Max(GetCurrentTimestamp() - activity->behind_since, 0) / 1e6 : 0;
}

Datum
lww_activity(PG_FUNCTION_ARGS)
{
	Sink *sink = visible_sink(PG_GETARG_INT32(0));
	Health health;
	const Activity *activity = &health.activity;
	TupleDesc desc;
	bool no_lag;

	if (sink == NULL || get_call_result_type(fcinfo, NULL, &desc) != TYPEFUNC_COMPOSITE)
		PG_RETURN_NULL();
	read_health(sink, &health);
	if (health.error_may_quote && !sink_is_callers(sink))
		health.error = "only the sink's owner may see the cause, since it could quote a record";
	no_lag = health.npids == 0 || activity->lag < 0;
	return HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(desc),
						(Datum[]){
							CStringGetTextDatum(health.state),
							health.error ? CStringGetTextDatum(health.error) : 0,
							TimestampTzGetDatum(activity->heartbeat_at),
							Int64GetDatum(activity->lag),
							Float8GetDatum(lag_seconds(activity)),
							pid_array(health.pids, health.npids),
							pid_array(activity->blockers.pids, activity->blockers.count),
							CStringGetTextDatum(activity->group),
						},
						(bool[]){false, health.error == NULL, health.npids == 0, no_lag, no_lag,
								 false, false, health.npids == 0}));
}

Datum
lww_end_offsets(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Sink *sink = visible_sink(PG_GETARG_INT32(0));
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, sink != NULL ? activity_read_ends(sink) : NIL)
	{
		const PartitionOffset *end = lfirst(cell);
		Datum values[] = {CStringGetTextDatum(end->topic), Int32GetDatum(end->partition),
						  Int64GetDatum(end->next_offset)};
		bool nulls[] = {false, false, false};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}
