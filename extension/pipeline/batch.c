/*
 * batch.c
 *		Tells whose fault an error is, and says which record it is about.
 */
#include "postgres.h"

#include "pipeline/batch.h"

static Culprit
find_culprit(const Batch *batch)
{
	return (Culprit){batch->current != NULL ? batch->current->record : NULL,
					 batch->is_mapping ? mapping_culprit(batch->job->plan->mapping) : NULL};
}

static void
add_error_context(void *arg)
{
	Batch *batch = arg;
	Culprit culprit = find_culprit(batch);

	if (culprit.column != NULL)
		errcontext("%s", culprit.column);
	errcontext("%s", record_describe(culprit.record, batch->job->plan->sink->name));
}

static void
report_culprit(const Batch *batch)
{
	if (batch->job->culprit != NULL)
		*batch->job->culprit = find_culprit(batch);
}

/* That is so for lww.apply, unless its record may have to wait for another row. */
static bool
would_raise_any_error(const Batch *batch)
{
	const Job *job = batch->job;

	return job->raises_if_bad && job->culprit == NULL && batch->count == 1 &&
		   !job->plan->is_newly_mapped &&
		   (batch->is_mapping || store_only_keys_conflict(job->plan->store));
}

ErrorData *
batch_attempt(Batch *batch, void (*step)(void *), void *arg)
{
	ErrorContextCallback context = {error_context_stack, add_error_context, batch};
	ErrorData *error = NULL;

	error_context_stack = &context;
	if (would_raise_any_error(batch))
		step(arg);
	else
		error = try_in_subtransaction(step, arg);
	error_context_stack = context.previous;

	if (error != NULL && fault_kind(error, batch->is_mapping) >= FAULT_PASSING &&
		!(batch->job->only_looks && error->sqlerrcode == ERRCODE_SINK_DOES_NOT_FIT))
	{
		report_culprit(batch);
		ReThrowError(error);
	}
	return error;
}

void
batch_blame_current(Batch *batch, ErrorData *error)
{
	const Fault *fault = fault_of_record(error, batch->is_mapping, find_culprit(batch).column);

	if (batch->job->raises_if_bad && fault->kind == FAULT_BAD)
	{
		report_culprit(batch);
		ReThrowError(error);
	}
	item_set_fault(batch->current, fault);
}

void
batch_raise_if_bad(Batch *batch)
{
	for (int i = 0; batch->job->raises_if_bad && i < batch->count; i++)
	{
		const Fault *fault = item_fault(&batch->items[i]);

		if (fault == NULL || fault->kind != FAULT_BAD)
			continue;
		batch->current = &batch->items[i];
		report_culprit(batch);
		ereport(ERROR, errcode(fault->sqlstate), errmsg("%s", fault->reason),
				errcontext("%s",
						   record_describe(batch->current->record, batch->job->plan->sink->name)));
	}
}
