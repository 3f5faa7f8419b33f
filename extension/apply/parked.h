/*
 * parked.h
 *		Records that could not be applied, kept whole until someone retries or discards them.
 */
#ifndef LWW_PARKED_H
#define LWW_PARKED_H

#include "catalog/pg_type.h"

#include "apply/batch.h"

/*
 * Applies the records, and parks those at fault as the sink's on_error and max_parked say.  A
 * record that is read again is parked only once.
 */
extern Verdict *apply_or_park(SinkPlan *plan, const Record *records, int count, int options,
							  Counts *counts);

extern void parked_add(const Sink *sink, const Record *record, const Fault *fault);

typedef struct Retry
{
	Arg ids;     /* a bigint[], or null for all */
	int options; /* of the batches */
	bool only_waiting;
	int only_sqlstate; /* or 0 */
	FmgrInfo *rewrite; /* from lww.record to lww.record, or NULL */
	int64 last_id;     /* or 0 */
} Retry;

#define ALL_PARKED ((Arg){INT8ARRAYOID, {0, true}})

extern void parked_retry(SinkPlan *plan, const Retry *retry, Counts *counts);

/* Retries up to "limit" of those after an id.  Returns the last id tried, or 0 if none. */
extern int64 parked_retry_some(SinkPlan *plan, const Retry *retry, int64 after, int limit,
							   Counts *counts);

extern uint64 parked_discard(const Sink *sink, Arg ids);

/* Discards those that have this key.  Returns whether there were any. */
extern bool parked_forget(SinkPlan *plan, const Change *key);

#endif
