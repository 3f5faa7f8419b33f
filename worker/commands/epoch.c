/*
 * epoch.c
 *		lww.new_epoch: from a given time on, a source's positions count from the start again.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/timestamp.h"

#include "catalog/call.h"
#include "catalog/role.h"
#include "kafka/start.h"
#include "pipeline/plan_cache.h"

PG_FUNCTION_INFO_V1(lww_new_epoch);

/*
 * Moves the sink back to that time, wherever it has read beyond it.  A record reaches Kafka after
 * it was made, so no record of the new epoch has an earlier timestamp.
 */
static void
seek_back(const Sink *sink, TimestampTz since)
{
	int level = guc_pin_conversion();
	List *sought = start_resolve(sink, sink->topics, pstrdup(timestamptz_to_str(since)), true);
	ListCell *stored;
	ListCell *cell;

	guc_restore(level);
	offsets_level(sink);
	foreach (stored, offsets_load(sink->id, SLOWEST_WORKER))
	{
		PartitionOffset *current = lfirst(stored);

		foreach (cell, sought)
		{
			const PartitionOffset *start = lfirst(cell);

			if (start->partition != current->partition ||
				strcmp(start->topic, current->topic) != 0 ||
				start->next_offset >= current->next_offset)
				continue;
			current->read_until = Max(current->read_until, current->next_offset);
			current->next_offset = start->next_offset;
			offsets_store(sink, list_make1(current), true);
		}
	}
}

Datum
lww_new_epoch(PG_FUNCTION_ARGS)
{
	Sink *named = sink_from_call(fcinfo, NoLock);
	TimestampTz since = DatumGetTimestampTz(call_required(fcinfo, "since"));
	SinkPlan *plan = plan_open(named, AccessShareLock);
	bool has_epochs = mapping_versions_by_position(plan->mapping);
	List *sinks = NIL;
	ListCell *cell;

	plan_close(plan);
	if (!has_epochs)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("sink \"%s\" has no epochs", named->name),
				errdetail("Only the version that envelope \"debezium\" makes has them."));
	if (TIMESTAMP_NOT_FINITE(since))
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("since must be finite"));

	/* The table's sinks share its epochs, and none may be in the middle of a batch. */
	foreach (cell, sinks_of_target(named->target.id))
		sinks = lappend(sinks, sink_by_id(((Sink *) lfirst(cell))->id, ExclusiveLock));
	catalog_query(
		"UPDATE lww.target SET epochs = epochs || $2 WHERE id = $1 AND $2 <> ALL (epochs)",
		arg_int4(named->target.id), arg_datum(TIMESTAMPTZOID, TimestampTzGetDatum(since)));
	foreach (cell, sinks)
	{
		Sink *sink = lfirst(cell);

		if (sink == NULL)
			continue;
		catalog_query("UPDATE lww.sink_source SET suspects = 0 WHERE sink_id = $1",
					  arg_int4(sink->id));
		if (sink->topics != NIL)
			seek_back(sink, since);
		sink_touch(sink);
	}
	PG_RETURN_VOID();
}
