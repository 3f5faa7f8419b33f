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
#include "catalog/version.h"
#include "runtime/health.h"

PG_FUNCTION_INFO_V1(lww_activity);
PG_FUNCTION_INFO_V1(lww_end_offsets);

static bool
may_watch(Oid sink_owner)
{
	return has_privs_of_role(GetUserId(), sink_owner) ||
		   has_privs_of_role(GetUserId(), ROLE_PG_MONITOR);
}

/* NULL for another role's sink.  That is no error: a view may call us before it filters its rows.
 */
static Sink *
visible_sink(int32 id)
{
	Sink *sink = sink_by_id(id, NoLock);

	return sink != NULL && may_watch(sink->owner) ? sink : NULL;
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

/* While the catalog is of another version, that is what keeps each sink from running. */
static bool
read_health_of_any_version(int32 id, Health *health)
{
	Arg arg = arg_int4(id);
	QueryRows rows = catalog_read_any_version(
		"SELECT owner, CASE WHEN sink_id IS NULL THEN 'paused' WHEN failure IS NULL THEN 'starting'"
		" ELSE 'failed' END AS state FROM lww.sink LEFT JOIN lww.sink_run ON sink_id = id WHERE id = $1",
		&arg, 1);

	if (rows.count == 0 || !may_watch(rows_oid(rows, 0, "owner")))
		return false;
	*health = (Health){.state = rows_text(rows, 0, "state"), .error = version_problem()};
	return true;
}

static bool
read_visible_health(int32 id, Health *health)
{
	Sink *sink;

	if (!version_is_current())
		return read_health_of_any_version(id, health);
	sink = visible_sink(id);
	if (sink == NULL)
		return false;
	read_health(sink, health);
	if (health->error_may_quote && !sink_is_callers(sink))
		health->error = "only the sink's owner may see the cause, since it could quote a record";
	return true;
}

Datum
lww_activity(PG_FUNCTION_ARGS)
{
	Health health;
	const Activity *activity = &health.activity;
	TupleDesc desc;
	bool no_lag;

	if (!read_visible_health(PG_GETARG_INT32(0), &health) ||
		get_call_result_type(fcinfo, NULL, &desc) != TYPEFUNC_COMPOSITE)
		PG_RETURN_NULL();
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
	Sink *sink = version_is_current() ? visible_sink(PG_GETARG_INT32(0)) : NULL;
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
