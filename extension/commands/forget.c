/*
 * forget.c
 *		lww.forget: removes all that is stored about a key.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "catalog/call.h"
#include "catalog/parked.h"
#include "map/identify.h"
#include "map/row_json.h"
#include "pipeline/plan_cache.h"
#include "pipeline/taken_rows.h"
#include "rule/one_key.h"
#include "rule/rules.h"
#include "store/buckets.h"

PG_FUNCTION_INFO_V1(lww_forget);

/* If the value is beyond reading, the record's own key may still tell. */
static bool
is_about_key(const SinkPlan *plan, Record record, const Row *key)
{
	Edit *edits = identify_keys(plan->mapping, &record);

	if (edits == NULL && record.value.data != NULL)
	{
		record.value = (Bytes){0};
		edits = identify_keys(plan->mapping, &record);
	}
	for_each_edit (edit, edits)
		if (key_compare(plan->layout, &edit->row, key) == 0)
			return true;
	return false;
}

/* Returns whether the sink had any parked record of the key. */
static bool
forget_parked(const Sink *sink, const Row *key)
{
	SinkPlan *plan = plan_open(sink, RowExclusiveLock);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww forget", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	ParkedScan scan = {sink};
	bool found = false;
	ListCell *cell;

	for (List *batch; (batch = parked_next(&scan, BATCH_MAX_RECORDS)) != NIL;
		 MemoryContextReset(context))
	{
		foreach (cell, batch)
		{
			const Parked *parked = lfirst(cell);

			if (parked->taken.texts != NULL ? taken_row_has_key(plan->layout, &parked->taken, key)
											: is_about_key(plan, parked->record, key))
				found |= parked_discard(
							 sink, arg_array(INT8OID, &(Datum){Int64GetDatum(parked->id)}, 1)) > 0;
		}
	}
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	plan_close(plan);
	return found;
}

Datum
lww_forget(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_from_call(fcinfo, ShareLock);
	SinkPlan *plan;
	const Row *key;
	bool found;
	ListCell *cell;

	rule_check_command(sink, COMMAND_FORGET, "lww.forget");
	plan = plan_open(sink, RowExclusiveLock);
	key = key_from_jsonb(plan->layout, DatumGetJsonbP(call_required(fcinfo, "key")));

	/* All of them, since we go through the parked records of every key. */
	buckets_lock(plan->layout, ALL_BUCKETS);
	found = plan->rule->forget != NULL && plan->rule->forget(plan, key);
	plan_begin_writing(plan);
	found |= key_forget(plan, key, DatumGetBool(call_required(fcinfo, "block")));
	plan_end_writing(plan);

	/* Each sink of the table has its own way to find a record's key. */
	foreach (cell, sinks_of_target(sink->target.id))
		found |= forget_parked(lfirst(cell), key);
	plan_close(plan);
	PG_RETURN_BOOL(found);
}
