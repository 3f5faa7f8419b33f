/*
 * status.c
 *		What sessions learn of the workers: the functions behind the views, and wait_for.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "activity.h"
#include "catalog/define.h"
#include "catalog/offsets.h"
#include "slots.h"

PG_FUNCTION_INFO_V1(lww_activity);
PG_FUNCTION_INFO_V1(lww_end_offsets);
PG_FUNCTION_INFO_V1(lww_wait_for);

/* A pause or a failure is in the catalog, and wakes no one. */
#define RECHECK_INTERVAL_MS 100

typedef struct Health
{
	const char *state;
	const char *error;
	bool served; /* by a worker, whose activity follows */
	Activity activity;
} Health;

static void
read_health(const Sink *sink, Health *health)
{
	*health = (Health){.state = "running"};
	if (sink->paused)
		health->state = "paused";
	else if (sink->failure != NULL)
		*health = (Health){.state = "failed", .error = sink->failure};
	else if (activity_read(sink, &health->activity))
	{
		health->served = true;
		health->error = health->activity.error[0] != '\0' ? health->activity.error : NULL;
		health->state = health->error              ? "retrying"
						: health->activity.started ? "running"
												   : "starting";
	}
	else if (sink->topics != NIL)
		*health = (Health){.state = "starting", .error = slot_problem(sink->owner)};
}

/* A view may call us before it has filtered its rows, so this is no error. */
static Sink *
visible_sink(int32 id)
{
	Sink *sink = sink_by_id(id, NoLock);

	return sink != NULL && has_privs_of_role(GetUserId(), sink->owner) ? sink : NULL;
}

static Datum
pid_array(const int *pids, int count)
{
	Datum elements[MAX_BLOCKERS];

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
	no_lag = !health.served || activity->lag < 0;
	return HeapTupleGetDatum(heap_form_tuple(
		BlessTupleDesc(desc),
		(Datum[]){
			CStringGetTextDatum(health.state),
			health.error ? CStringGetTextDatum(health.error) : 0,
			TimestampTzGetDatum(activity->heartbeat_at),
			Int64GetDatum(activity->lag),
			Float8GetDatum(lag_seconds(activity)),
			pid_array(&activity->pid, health.served),
			pid_array(activity->blockers.pids, activity->blockers.count),
		},
		(bool[]){false, health.error == NULL, !health.served, no_lag, no_lag, false, false}));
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
		const Position *end = lfirst(cell);
		Datum values[] = {CStringGetTextDatum(end->topic), Int32GetDatum(end->partition),
						  Int64GetDatum(end->next_offset)};
		bool nulls[] = {false, false, false};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}

static void
check_can_advance(const Sink *sink, const char *name)
{
	if (sink == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("sink \"%s\" has been dropped", name));
	if (sink_is_uncommitted(sink))
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("sink \"%s\" has changes that are not committed", name),
				errhint("No worker can see them yet. Commit first."));
	if (sink->paused)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("sink \"%s\" is paused", name), errhint("Start it with lww.resume."));
	if (sink->failure != NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("sink \"%s\" has failed: %s", name, sink->failure),
				errhint("Mend the cause, and start it with lww.resume."));
	if (shared == NULL && sink->topics != NIL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("sink \"%s\" cannot run: %s", name, slot_problem(sink->owner)));
}

static void
pg_attribute_noreturn() report_timeout(const Sink *sink)
{
	Health health;

	read_health(sink, &health);
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("timed out waiting for sink \"%s\"%s%s", sink->name, health.error ? ": " : "",
				   health.error ? health.error : ""),
			health.served && health.activity.lag > 0
				? errdetail("It is %s, and " INT64_FORMAT " offsets behind.", health.state,
							health.activity.lag)
				: errdetail("It is %s.", health.state));
}

static TimestampTz
deadline_from_call(FunctionCallInfo fcinfo)
{
	NullableDatum timeout = call_argument(fcinfo, "timeout").datum;

	if (timeout.isnull)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("timeout must not be null"));
	return DatumGetTimestampTz(DirectFunctionCall2(
		timestamptz_pl_interval, TimestampTzGetDatum(GetCurrentTimestamp()), timeout.value));
}

/*
 * The worker fetches the topics' ends for us: see slots.h.  We take no lock on the sink, so we
 * keep no one from pausing or dropping it.
 */
Datum
lww_wait_for(PG_FUNCTION_ARGS)
{
	Sink *first = sink_from_call(fcinfo, NoLock);
	TimestampTz deadline = deadline_from_call(fcinfo);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww wait", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	uint64 ticket = 0;

	for (;; MemoryContextReset(context))
	{
		Sink *sink = sink_by_id(first->id, NoLock);
		long remaining = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline);
		Activity activity;

		check_can_advance(sink, first->name);
		if (sink->topics == NIL)
			break;
		if (ticket == 0)
			ticket = slot_request(sink->owner);
		if (ticket != 0 && activity_read(sink, &activity) && activity.caught_up >= ticket)
			break;
		if (remaining <= 0)
			report_timeout(sink);
		ConditionVariableTimedSleep(&shared->activity_changed, Min(remaining, RECHECK_INTERVAL_MS),
									PG_WAIT_EXTENSION);
	}
	ConditionVariableCancelSleep();
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	PG_RETURN_VOID();
}
