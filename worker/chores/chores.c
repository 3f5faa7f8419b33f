/*
 * chores.c
 *		Keeps the list of a worker's chores, and gives each its turns.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "fault.h"
#include "chores/chores.h"
#include "runtime/transaction.h"

#define AFTER_ERROR_MS 1000

typedef struct Chore
{
	const ChoreKind *kind;
	int32 sink_id;
	int64 revision; /* of the sink, at the last step */
	TimestampTz due_at;
	int64 state[FLEXIBLE_ARRAY_MEMBER];
} Chore;

static const ChoreKind *const kinds[] = {&sweep, &gap_watch};
static List *chores;

static Rows
sinks_that_need(const ChoreKind *kind)
{
	if (!catalog_exists())
		return (Rows){0};
	return catalog_run(
		psprintf("SELECT id, owner FROM lww.sink s JOIN lww.sink_run r ON r.sink_id = s.id"
				 " WHERE failure IS NULL AND %s",
				 kind->is_needed),
		NULL, 0);
}

List *
chores_owners(void)
{
	List *owners = NIL;

	for (size_t i = 0; i < lengthof(kinds); i++)
	{
		Rows rows = sinks_that_need(kinds[i]);

		for (uint64 row = 0; row < rows.count; row++)
			owners = list_append_unique_oid(owners, rows_oid(rows, row, "owner"));
	}
	return owners;
}

/* It goes on where it was, if the worker has it already. */
static Chore *
renew(const ChoreKind *kind, int32 sink_id)
{
	size_t size = sizeof(Chore) + kind->state_size;
	Chore *chore = palloc0(size);
	ListCell *cell;

	*chore = (Chore){kind, sink_id};
	foreach (cell, chores)
		if (((Chore *) lfirst(cell))->kind == kind && ((Chore *) lfirst(cell))->sink_id == sink_id)
			memcpy(chore, lfirst(cell), size);
	return chore;
}

bool
chores_reload(Oid owner)
{
	Rows needs[lengthof(kinds)];
	List *renewed = NIL;
	MemoryContext outer;

	for (size_t i = 0; i < lengthof(kinds); i++)
		needs[i] = sinks_that_need(kinds[i]);

	outer = MemoryContextSwitchTo(TopMemoryContext);
	for (size_t i = 0; i < lengthof(kinds); i++)
		for (uint64 row = 0; row < needs[i].count; row++)
			if (rows_oid(needs[i], row, "owner") == owner)
				renewed = lappend(renewed, renew(kinds[i], rows_int4(needs[i], row, "id")));
	list_free_deep(chores);
	chores = renewed;
	MemoryContextSwitchTo(outer);
	return chores != NIL;
}

static void
take_step(void *arg)
{
	Chore *chore = arg;
	Sink *sink = catalog_exists() ? sink_by_id(chore->sink_id, ShareLock) : NULL;

	chore->due_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), AFTER_ERROR_MS);
	if (sink == NULL || sink->paused || sink->failure != NULL)
		return;
	chore->revision = sink->revision;
	chore->due_at = chore->kind->step(sink, chore->state);
}

/* As in a feed, an error that will not pass fails the sink: nothing else would show it. */
static void
handle_error(Chore *chore, const ErrorData *error)
{
	memset(chore->state, 0, chore->kind->state_size);
	chore->due_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), AFTER_ERROR_MS);
	if (fault_kind(error, false) != FAULT_PASSING)
		try_to_fail_sink(chore->sink_id, chore->revision, error->sqlerrcode,
						 fault_describe(error, NULL));
}

TimestampTz
chores_work(void)
{
	TimestampTz next = DT_NOEND;
	ListCell *cell;

	foreach (cell, chores)
	{
		Chore *chore = lfirst(cell);
		ErrorData *error =
			GetCurrentTimestamp() >= chore->due_at ? try_in_transaction(take_step, chore) : NULL;

		if (error != NULL)
			handle_error(chore, error);
		next = Min(next, chore->due_at);
	}
	return next;
}
