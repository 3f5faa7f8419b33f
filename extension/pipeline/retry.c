/*
 * retry.c
 *		Parked records as a Backlog, so that they can go through the pipeline again.
 */
#include "postgres.h"

#include "utils/datum.h"

#include "pipeline/retry.h"
#include "store/buckets.h"

/* If the function returns null, the record is tried as it is. */
static Record
rewrite_record(FmgrInfo *rewrite, Record record)
{
	LOCAL_FCINFO(call, 1);
	Datum result;

	InitFunctionCallInfoData(*call, rewrite, 1, InvalidOid, NULL, NULL);
	call->args[0] = (NullableDatum){record_to_composite(&record), false};
	result = FunctionCallInvoke(call);
	return call->isnull ? record : record_from_composite(datumCopy(result, false, -1));
}

static int
retry_next(Backlog *backlog, BatchItem **items)
{
	Retry *retry = (Retry *) backlog;
	List *batch;
	ListCell *cell;

	if (retry->only_first != 0 && retry->has_begun)
		return 0;
	retry->has_begun = true;
	batch =
		parked_next(&retry->scan, retry->only_first != 0 ? retry->only_first : BATCH_MAX_RECORDS);
	*items = palloc(list_length(batch) * sizeof(BatchItem));
	foreach (cell, batch)
	{
		Parked *parked = lfirst(cell);

		if (retry->rewrite != NULL)
			parked->record = rewrite_record(retry->rewrite, parked->record);

		/* A null that stands for a lost delete must stay parked for as long as its key has a row.
		 */
		parked->record.follows_gap = true;
		(*items)[foreach_current_index(cell)] =
			(BatchItem){&parked->record, .parked_id = parked->id};
	}
	return list_length(batch);
}

Retry
retry_begin(const SinkPlan *plan, ParkedScan scan)
{
	buckets_lock(plan->layout, ALL_BUCKETS);
	scan.sink = plan->sink;
	return (Retry){{retry_next}, plan, scan};
}
