/*
 * gate_kind.h
 *		What a kind of gate must provide.  A new kind is a file, a line here, and one in gate.c.
 *
 * A gate stands between readers and the committer, and holds records back until their turn.  In
 * each round it takes what its readers have fetched, and releases some records.  Those form one
 * sequence, which is committed in slices, a transaction each.  The gate cuts the slices, since only
 * it knows which records must be committed together.
 *
 * A gate may span several sinks, and reorder records across partitions, but never within one.  What
 * it holds is not committed: after any trouble it is dropped, and fetched again.
 */
#ifndef LWW_GATE_KIND_H
#define LWW_GATE_KIND_H

#include "reader/sink_batch.h"

typedef struct Gate
{
	const struct GateKind *kind;
	List *readers; /* one for each sink that it spans */

	/* The kind's own.  Its state for a partition goes in the Partition's gate_state. */
	void *state;                 /* NULL after the readers have stopped */
	MemoryContext held_context;  /* is reset when the readers stop */
	MemoryContext round_context; /* is reset after each round too */

	/* What the last call of "release" has found.  The kind sets those that apply. */
	int nreleased;
	bool has_more;                /* another round could release more, with no new record */
	TimestampTz wants_refresh_at; /* newer metadata may release more then; or DT_NOEND */
} Gate;

typedef struct GateKind
{
	/* Do the sink's settings ask for this kind? */
	bool (*is_for)(const Sink *sink);

	/*
	 * Takes what the readers have fetched, and decides what may go.  This runs outside any
	 * transaction, so it must not raise: it returns the error of a transaction of its own.
	 */
	ErrorData *(*release)(Gate *gate);

	/*
	 * Returns a List of SinkBatches, at most one for each sink, with the released records from
	 * number "first" on.  It has "count" of them, or as near to that as the kind can cut.  With a
	 * count of 0 it only moves offsets.  The same records may be asked for again in a shorter
	 * slice.
	 */
	List *(*slice)(Gate *gate, int first, int count);
} GateKind;

extern const GateKind merge_by_gate;
extern const GateKind open_gate;

#endif
