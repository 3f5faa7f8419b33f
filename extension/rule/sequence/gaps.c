/*
 * gaps.c
 *		Finds the keys whose gaps have lasted for the sink's gap_timeout.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/parked.h"
#include "map/identify.h"
#include "rule/sequence/deltas.h"
#include "rule/sequence/gaps.h"

#define PARKED_AT_ONCE 100

/* The ids, as a bigint[], of the queues whose next record has come and is parked as waiting. */
static Arg
queues_with_waiting_record(const SinkPlan *plan)
{
	MemoryContext outer = CurrentMemoryContext;
	MemoryContext context = AllocSetContextCreate(outer, "lww waiting", ALLOCSET_DEFAULT_SIZES);
	ArrayBuildState *queues = initArrayResult(INT8OID, outer, false);
	ParkedScan scan = {plan->sink, .only_waiting = true, .only_reads = true};
	ListCell *cell;

	MemoryContextSwitchTo(context);
	for (List *parked; (parked = parked_next(&scan, PARKED_AT_ONCE)) != NIL;
		 MemoryContextReset(context))
	{
		foreach (cell, parked)
		{
			for_each_edit (
				edit, identify_keys_and_versions(plan->mapping, &((Parked *) lfirst(cell))->record))
			{
				Progress progress = deltas_read_progress(plan, &edit->row);

				if (progress.queue != 0 &&
					sequence_number(plan->layout, &edit->row) > progress.last_number)
					accumArrayResult(queues, Int64GetDatum(progress.queue), false, INT8OID, outer);
			}
		}
	}
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	return arg_array(INT8OID, queues->dvalues, queues->nelems);
}

static QueryRows
find_overdue(const Sink *sink, TimestampTz at, Arg except, int limit)
{
	return catalog_query("SELECT key, position FROM lww.queue WHERE sink_id = $1 AND id IN ("
						 " SELECT queue_id FROM lww.queued_record WHERE sink_id = $1"
						 " AND queued_at <= $2 - (SELECT gap_timeout FROM lww.sink WHERE id = $1))"
						 " AND id NOT IN (SELECT unnest($4)) LIMIT $3",
						 arg_int4(sink->id), arg_datum(TIMESTAMPTZOID, TimestampTzGetDatum(at)),
						 arg_int8(limit), except);
}

bool
gaps_any_overdue(const Sink *sink, TimestampTz at)
{
	return find_overdue(sink, at, arg_array(INT8OID, NULL, 0), 1).count > 0;
}

List *
gaps_overdue(const SinkPlan *plan, TimestampTz at, int limit)
{
	QueryRows rows = find_overdue(plan->sink, at, queues_with_waiting_record(plan), limit);
	List *gaps = NIL;

	for (uint64 row = 0; row < rows.count; row++)
	{
		Gap *gap = palloc(sizeof(Gap));

		*gap = (Gap){DatumGetJsonbP(rows_datum(rows, row, "key").value),
					 rows_int8(rows, row, "position")};
		gaps = lappend(gaps, gap);
	}
	return gaps;
}
