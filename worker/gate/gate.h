/*
 * gate.h
 *		Holds records back until their turn.  gate_kind.h describes how.
 */
#ifndef LWW_GATE_H
#define LWW_GATE_H

#include "gate/gate_kind.h"

/*
 * Makes a gate for a List of Readers, of the kind that the first one's sink asks for.  It lasts as
 * long as the current memory context.
 */
extern Gate *gate_create(List *readers);

/* Begins a round, and sets nreleased.  After an error the readers must be stopped. */
extern ErrorData *gate_release(Gate *gate);

/* Is there anything to commit in this round: records, or only offsets? */
extern bool gate_has_work(const Gate *gate);

/* A List of SinkBatches for one transaction, in the current memory context. */
extern List *gate_slice(Gate *gate, int first, int count);

/* Frees the round's records, here and in the readers. */
extern void gate_end_round(Gate *gate);

/* Drops all that is held or released.  Call this when the readers have been stopped. */
extern void gate_reset(Gate *gate);

#endif
