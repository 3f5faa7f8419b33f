/*
 * retry.c
 *		Parked records as a Backlog, so that they can go through the pipeline again.
 */
#include "postgres.h"

#include "utils/datum.h"

#include "pipeline/retry.h"
#include "pipeline/taken_rows.h"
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
	int count = 0;
	ListCell *cell;

	if (retry->only_first != 0 && retry->has_begun)
		return 0;
	retry->has_begun = true;
	batch =
		parked_next(&retry->scan, retry->only_first != 0 ? retry->only_first : BATCH_MAX_RECORDS);
	*items = palloc(list_length(batch) * sizeof(BatchItem));
	retry->taken_rows = NIL;
	foreach (cell, batch)
	{
		Parked *parked = lfirst(cell);

		if (parked->taken.texts != NULL)
		{
			retry->taken_rows = lappend(retry->taken_rows, parked);
			continue;
		}
		if (retry->rewrite != NULL)
			parked->record = rewrite_record(retry->rewrite, parked->record);

		/* A null that stands for a lost delete must stay parked for as long as its key has a row.
		 */
		parked->record.follows_gap = true;
		(*items)[count++] =
			(BatchItem){&parked->record, .parked_id = parked->id,
						.parked_tie = parked->kind == FAULT_TIE ? &parked->fault : NULL};
	}
	foreach (cell, retry->taken_rows)
		(*items)[count++] = (BatchItem){.parked_id = ((Parked *) lfirst(cell))->id};
	return count;
}

/* Rows become edits only now, since the mapping of the records may have added columns. */
static void
retry_admit(Backlog *backlog, BatchItem *items, int count)
{
	Retry *retry = (Retry *) backlog;
	BatchItem *item = items + count - list_length(retry->taken_rows);
	ListCell *cell;

	foreach (cell, retry->taken_rows)
	{
		item->edits =
			taken_row_edit(retry->plan->layout, &((Parked *) lfirst(cell))->taken, &item->fault);
		item++;
	}
}

Retry
retry_begin(const SinkPlan *plan, ParkedScan scan)
{
	buckets_lock(plan->layout, ALL_BUCKETS);
	scan.sink = plan->sink;
	return (Retry){{retry_next, retry_admit}, plan, scan};
}
