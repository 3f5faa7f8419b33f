/*
 * tasks.c
 *		Keeps the list of a worker's timed tasks, and runs each when it is due.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "fault.h"
#include "runtime/transaction.h"
#include "tasks/task_kind.h"
#include "tasks/tasks.h"

#define AFTER_ERROR_MS 1000

typedef struct Task
{
	const TaskKind *kind;
	int32 sink_id;
	int64 revision; /* of the sink, at the last step */
	TimestampTz due_at;
	int64 state[FLEXIBLE_ARRAY_MEMBER];
} Task;

static const TaskKind *const kinds[] = {&retry_waiting_task, &gap_timeout_task};
static List *tasks;

static QueryRows
sinks_that_need(const TaskKind *kind)
{
	if (!catalog_exists())
		return (QueryRows){0};
	return catalog_run(
		psprintf("SELECT id, owner FROM lww.sink s JOIN lww.sink_run r ON r.sink_id = s.id"
				 " WHERE failure IS NULL AND %s",
				 kind->is_needed),
		NULL, 0);
}

List *
tasks_owners(void)
{
	List *owners = NIL;

	for (size_t i = 0; i < lengthof(kinds); i++)
	{
		QueryRows rows = sinks_that_need(kinds[i]);

		for (uint64 row = 0; row < rows.count; row++)
			owners = list_append_unique_oid(owners, rows_oid(rows, row, "owner"));
	}
	return owners;
}

/* Returns a new Task, with the state of the old one if the worker has that already. */
static Task *
renew(const TaskKind *kind, int32 sink_id)
{
	size_t size = sizeof(Task) + kind->state_size;
	Task *task = palloc0(size);
	ListCell *cell;

	*task = (Task){kind, sink_id};
	foreach (cell, tasks)
		if (((Task *) lfirst(cell))->kind == kind && ((Task *) lfirst(cell))->sink_id == sink_id)
			memcpy(task, lfirst(cell), size);
	return task;
}

bool
tasks_reload(Oid owner)
{
	QueryRows needs[lengthof(kinds)];
	List *renewed = NIL;
	MemoryContext outer;

	for (size_t i = 0; i < lengthof(kinds); i++)
		needs[i] = sinks_that_need(kinds[i]);

	outer = MemoryContextSwitchTo(TopMemoryContext);
	for (size_t i = 0; i < lengthof(kinds); i++)
		for (uint64 row = 0; row < needs[i].count; row++)
			if (rows_oid(needs[i], row, "owner") == owner)
				renewed = lappend(renewed, renew(kinds[i], rows_int4(needs[i], row, "id")));
	list_free_deep(tasks);
	tasks = renewed;
	MemoryContextSwitchTo(outer);
	return tasks != NIL;
}

static void
take_step(void *arg)
{
	Task *task = arg;
	Sink *sink = catalog_exists() ? sink_by_id(task->sink_id, ShareLock) : NULL;

	task->due_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), AFTER_ERROR_MS);
	if (sink == NULL || sink->paused || sink->failure != NULL)
		return;
	task->revision = sink->revision;
	task->due_at = task->kind->step(sink, task->state);
}

/* An error that will not pass fails the sink, since nothing else would show it. */
static void
handle_error(Task *task, const ErrorData *error)
{
	memset(task->state, 0, task->kind->state_size);
	task->due_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), AFTER_ERROR_MS);
	if (fault_kind(error, false) != FAULT_PASSING)
		try_to_fail_sink(task->sink_id, task->revision, error->sqlerrcode,
						 fault_describe(error, NULL));
}

TimestampTz
tasks_work(void)
{
	TimestampTz next = DT_NOEND;
	ListCell *cell;

	foreach (cell, tasks)
	{
		Task *task = lfirst(cell);
		ErrorData *error =
			GetCurrentTimestamp() >= task->due_at ? try_in_transaction(take_step, task) : NULL;

		if (error != NULL)
			handle_error(task, error);
		next = Min(next, task->due_at);
	}
	return next;
}
