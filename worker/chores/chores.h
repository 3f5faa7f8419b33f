/*
 * chores.h
 *		What a worker does for a sink by the clock, and not because a record has come.
 */
#ifndef LWW_CHORES_H
#define LWW_CHORES_H

#include "utils/timestamp.h"

#include "catalog/sink.h"

typedef struct ChoreKind
{
	const char *is_needed; /* a condition on "s", a row of lww.sink */
	size_t state_size;     /* each sink has its own, which is zeroed at first and after an error */

	/* In a transaction, with the sink locked.  Returns when the next step is due. */
	TimestampTz (*step)(const Sink *sink, void *state);
} ChoreKind;

extern const ChoreKind gap_watch;
extern const ChoreKind sweep;

/* A step that has found nothing to do rests this many times as long as it took. */
#define CHORE_REST_FACTOR 9

/* In a transaction: the owners of running sinks that have any. */
extern List *chores_owners(void);

/* In a transaction: finds those of the owner's sinks, and says if there are any. */
extern bool chores_reload(Oid owner);

/* Takes a step of each that is due.  Returns when to call it again. */
extern TimestampTz chores_work(void);

#endif
