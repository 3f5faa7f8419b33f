/*
 * run_append.c
 *		Inserts the records of a log, in the order in which they came.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "merge/run.h"

/* In the order of the keys, so that the index is read in order and a batch's own repeats meet. */
static void
mark_duplicates(Merge *merge, Change **sorted, int count)
{
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if ((i > 0 && key_compare(merge->layout, sorted[i - 1], sorted[i]) == 0) ||
			(merge->probes_left != 0 && run_probe_row(merge, sorted[i]) != NULL))
			sorted[i]->outcome = OUTCOME_DUPLICATE;
		ResetExprContext(merge->expressions);
	}
}

void
run_append(Merge *merge, Change **changes, Change **sorted, int count)
{
	for (int i = 0; i < count; i++)
		changes[i]->outcome = OUTCOME_INSERTED;
	if (sorted != NULL)
		mark_duplicates(merge, sorted, count);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (changes[i]->outcome != OUTCOME_INSERTED)
			continue;
		run_write_row(merge, &(KeyState){0}, NULL, &(KeyState){changes[i]});
		if (merge->table->suppressed)
			changes[i]->outcome = OUTCOME_SKIPPED;
		ResetExprContext(merge->expressions);
	}
}
