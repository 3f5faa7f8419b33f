/*
 * wait.c
 *		CALL lww.wait_for: until a sink has read all that is in its topics, or one record.
 *
 * It takes no lock on the sink, so it keeps no one from pausing or dropping it.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "catalog/call.h"
#include "compat.h"
#include "kafka/topics.h"
#include "runtime/health.h"
#include "runtime/slots.h"
#include "wait_events.h"

PG_FUNCTION_INFO_V1(lww_wait_for);

/*
 * A pause or a failure is only written to the catalog and wakes no one, so we look again at
 * intervals.  A standby has no workers to wake us at all, so there we look more often.
 */
#define RECHECK_INTERVAL_MS 100
#define STANDBY_INTERVAL_MS 10

/* A cause may quote a record, which does not belong in the log. */
static int
errdetail_for_owner(const Sink *sink, const char *detail)
{
	if (!sink_is_callers(sink))
		return errdetail("Only the sink's owner may see the cause.");
	errdetail_log("The caller has been told why.");
	return errdetail_internal("%s", detail);
}

static void
check_can_advance(const Sink *sink)
{
	const char *name = sink->name;

	if (sink_is_uncommitted(sink))
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("sink \"%s\" has changes that are not committed", name),
				errhint("No worker can see them yet. Commit first."));
	if (sink->paused)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("sink \"%s\" is paused", name), errhint("Start it with lww.resume."));
	if (sink->failure != NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("sink \"%s\" has failed", name),
				errdetail_for_owner(sink, psprintf("The cause: %s", sink->failure)),
				errhint("Mend the cause, and start it with lww.resume."));
	if (slots_obstacle() != NULL && sink->topics != NIL && !RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("sink \"%s\" cannot run: %s", name, slots_obstacle()));
}

pg_noreturn static void
report_timeout(const Sink *sink)
{
	Health health;
	char *detail;

	read_health(sink, &health);
	detail = health.activity.lag > 0 ? psprintf("It is %s, and " INT64_FORMAT " offsets behind.",
												health.state, health.activity.lag)
									 : psprintf("It is %s.", health.state);
	if (health.error != NULL)
		detail = psprintf("%s The cause: %s", detail, health.error);
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("timed out waiting for sink \"%s\"", sink->name),
			health.error_may_quote || (health.error != NULL && !sink_is_callers(sink))
				? errdetail_for_owner(sink, detail)
				: errdetail_internal("%s", detail));
}

/* Returns NULL if the call names no record. */
static PartitionOffset *
record_from_call(FunctionCallInfo fcinfo, const Sink *sink)
{
	char *topic = call_text(fcinfo, "topic");
	NullableDatum partition = call_argument(fcinfo, "partition").datum;
	NullableDatum offset = call_argument(fcinfo, "kafka_offset").datum;

	if (topic == NULL && partition.isnull && offset.isnull)
		return NULL;
	if (topic == NULL || partition.isnull || offset.isnull || DatumGetInt32(partition.value) < 0 ||
		DatumGetInt64(offset.value) < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("to wait for one record, give its topic, partition and kafka_offset"));
	topics_check_read_by(sink, topic);
	return partition_offset_make(topic, DatumGetInt32(partition.value),
								 DatumGetInt64(offset.value));
}

/* This reads only the catalog, so that it works on a standby too. */
static bool
has_read_record(const Sink *sink, const PartitionOffset *record)
{
	Arg args[] = {arg_int4(sink->id), arg_text(record->topic), arg_int4(record->partition),
				  arg_int8(record->next_offset)};
	QueryRows parked;

	if (catalog_run(
			"SELECT FROM lww.sink_offset WHERE (sink_id, topic, partition) = ($1, $2, $3) HAVING min(next_offset) > $4",
			args, lengthof(args))
			.count == 0)
		return false;
	parked = catalog_run(
		"SELECT reason FROM lww.parked_record WHERE (sink_id, topic, partition, kafka_offset) = ($1, $2, $3, $4)",
		args, lengthof(args));
	if (parked.count > 0)
		ereport(
			ERROR, errcode(ERRCODE_DATA_EXCEPTION), errmsg("the record has been parked"),
			errdetail_for_owner(sink, psprintf("The cause: %s", rows_text(parked, 0, "reason"))));
	return true;
}

/*
 * Asks the worker to fetch the topics' ends, and says whether it has committed all up to them.
 * "request" keeps the request number from call to call: see slots.h.
 */
static bool
has_caught_up(const Sink *sink, uint64 *request)
{
	Health health;

	if (RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("a standby can only wait for one record"),
				errhint("Give its topic, partition and kafka_offset."));
	if (sink->topics == NIL)
		return true;
	if (*request == 0)
		*request = slot_request(sink->owner);
	read_health(sink, &health);
	return *request != 0 && health.activity.caught_up >= *request;
}

static void
sleep_for_news(long at_most_ms)
{
	if (!RecoveryInProgress())
	{
		ConditionVariableTimedSleep(&shared->activity_changed, Min(at_most_ms, RECHECK_INTERVAL_MS),
									wait_event_of(WAIT_FOR_SINK));
		return;
	}
	WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
			  Min(at_most_ms, STANDBY_INTERVAL_MS), wait_event_of(WAIT_FOR_SINK));
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
}

/*
 * SELECT on the table is enough: an application that waits for its own write should not need the
 * owner's privileges, with which it could drop the sink.
 */
static Sink *
sink_to_wait_for(FunctionCallInfo fcinfo)
{
	Sink *sink = sink_named_in_call(fcinfo);
	bool is_missing = false;

	if (!sink_is_callers(sink) && pg_class_aclcheck_ext(sink->target.relid, GetUserId(), ACL_SELECT,
														&is_missing) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to wait for sink \"%s\"", sink->name),
				errdetail("That needs SELECT on its table, or the privileges of its owner."));
	return sink;
}

/* This is a procedure, but it never commits. */
Datum
lww_wait_for(PG_FUNCTION_ARGS)
{
	Sink *first = sink_to_wait_for(fcinfo);
	PartitionOffset *record = record_from_call(fcinfo, first);
	TimestampTz deadline = DatumGetTimestampTz(
		DirectFunctionCall2(timestamptz_pl_interval, TimestampTzGetDatum(GetCurrentTimestamp()),
							call_required(fcinfo, "timeout")));
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww wait", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	uint64 request = 0;

	for (;; MemoryContextReset(context))
	{
		Sink *sink = sink_by_id(first->id, NoLock);
		long remaining = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline);

		if (sink == NULL)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
					errmsg("sink \"%s\" has been dropped", first->name));
		if (record != NULL && !sink_is_uncommitted(sink) && has_read_record(sink, record))
			break;
		check_can_advance(sink);
		if (record == NULL && has_caught_up(sink, &request))
			break;
		if (remaining <= 0)
			report_timeout(sink);
		sleep_for_news(remaining);
	}
	ConditionVariableCancelSleep();
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	PG_RETURN_VOID();
}
