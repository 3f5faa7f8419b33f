/*
 * gate.c
 *		Chooses a sink's gate, and does what is the same for every kind.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "gate/gate.h"

/* The first that is for a sink is taken.  The open gate is for any. */
static const GateKind *const kinds[] = {&merge_by_gate, &open_gate};

static const GateKind *
choose_kind(const Sink *sink)
{
	for (size_t i = 0; i < lengthof(kinds); i++)
		if (kinds[i]->is_for(sink))
			return kinds[i];
	elog(ERROR, "no gate is for sink \"%s\"", sink->name);
}

static void
forget_findings(Gate *gate)
{
	gate->nreleased = 0;
	gate->has_more = false;
	gate->wants_refresh_at = DT_NOEND;
}

Gate *
gate_create(List *readers)
{
	Gate *gate = palloc0(sizeof(Gate));

	gate->kind = choose_kind(((Reader *) linitial(readers))->served->sink);
	gate->readers = readers;
	gate->held_context =
		AllocSetContextCreate(CurrentMemoryContext, "lww held records", ALLOCSET_START_SMALL_SIZES);
	gate->round_context = AllocSetContextCreate(CurrentMemoryContext, "lww released records",
												ALLOCSET_START_SMALL_SIZES);
	forget_findings(gate);
	return gate;
}

ErrorData *
gate_release(Gate *gate)
{
	forget_findings(gate);
	return gate->kind->release(gate);
}

bool
gate_has_work(const Gate *gate)
{
	ListCell *cell;

	foreach (cell, gate->readers)
		if (((Reader *) lfirst(cell))->has_advanced)
			return true;
	return gate->nreleased > 0;
}

List *
gate_slice(Gate *gate, int first, int count)
{
	return gate->kind->slice(gate, first, count);
}

void
gate_end_round(Gate *gate)
{
	ListCell *cell;

	foreach (cell, gate->readers)
	{
		Reader *reader = lfirst(cell);

		reader_forget_fetched(reader);
		reader->has_advanced = false;
	}
	MemoryContextReset(gate->round_context);
	gate->nreleased = 0;
}

void
gate_reset(Gate *gate)
{
	MemoryContextReset(gate->held_context);
	MemoryContextReset(gate->round_context);
	gate->state = NULL;
	forget_findings(gate);
}
