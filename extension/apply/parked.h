/*
 * parked.h
 *		Records that could not be applied, kept whole until someone retries or discards them.
 */
#ifndef LWW_PARKED_H
#define LWW_PARKED_H

#include "apply/batch.h"

/* A record that is read again is parked only once. */
extern void parked_add(const Sink *sink, const Record *record, const Fault *fault);

/* Raises if the sink has more bad records than max_parked. */
extern void parked_check_limit(const Sink *sink);

/* Applies the parked records with these ids (a bigint[], or null for all) again. */
extern void parked_retry(SinkPlan *plan, Arg ids, Tally *tally);

extern uint64 parked_discard(const Sink *sink, Arg ids);

#endif
