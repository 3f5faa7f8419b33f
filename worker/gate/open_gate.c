/*
 * open_gate.c
 *		The gate that holds nothing back: one sink's records go in the order in which they came.
 */
#include "postgres.h"

#include "gate/gate_kind.h"

static bool
is_for_any(const Sink *sink)
{
	return true;
}

/* The records stay in the reader's buffer until the round ends, which saves a copy. */
static ErrorData *
release_all(Gate *gate)
{
	const Reader *reader = linitial(gate->readers);

	gate->nreleased = reader->fetched.count;
	return NULL;
}

static List *
slice_fetched(Gate *gate, int first, int count)
{
	Reader *reader = linitial(gate->readers);
	const Record *records = count > 0 ? &reader->fetched.records[first] : NULL;

	return list_make1(
		sink_batch_make(reader, records, count, first + count == gate->nreleased, NULL));
}

const GateKind open_gate = {is_for_any, release_all, slice_fetched};
