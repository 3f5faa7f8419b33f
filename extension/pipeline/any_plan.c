/*
 * any_plan.c
 *		Finds a plan for work that belongs to a table, and that any of its sinks can do.
 *
 * The caller is a statement that has locked the table.  To lock a sink now would invert the order
 * of locks.
 */
#include "postgres.h"

#include "fault.h"
#include "pipeline/any_plan.h"

static void
try_plan(void *sink)
{
	plan_close(plan_open(sink, RowExclusiveLock));
}

SinkPlan *
plan_open_any(const Target *target)
{
	ListCell *cell;

	foreach (cell, sinks_of_target(target->id))
	{
		ErrorData *error = try_in_subtransaction(try_plan, lfirst(cell));

		if (error == NULL)
			return plan_open(lfirst(cell), RowExclusiveLock);
		if (fault_kind(error, false) == FAULT_PASSING)
			ReThrowError(error);
	}
	return NULL;
}
