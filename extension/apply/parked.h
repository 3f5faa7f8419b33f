/*
 * parked.h
 *		Records that could not be applied, kept whole until someone retries or discards them.
 */
#ifndef LWW_PARKED_H
#define LWW_PARKED_H

#include "apply/batch.h"

/*
 * Applies the records, and parks those at fault as the sink's on_error and max_parked say.  A
 * record that is read again is parked only once.
 */
extern Verdict *apply_or_park(SinkPlan *plan, const Record *records, int count, int options,
							  Tally *tally);

typedef struct Retry
{
	Arg ids;           /* a bigint[], or null for all */
	int options;       /* of the batches */
	FmgrInfo *rewrite; /* from lww.record to lww.record, or NULL */
} Retry;

extern void parked_retry(SinkPlan *plan, const Retry *retry, Tally *tally);
extern uint64 parked_discard(const Sink *sink, Arg ids);

/* Discards those that have this key.  Returns whether there were any. */
extern bool parked_forget(SinkPlan *plan, const Change *key);

#endif
