/*
 * deltas.h
 *		Applies a key's deltas: each just once, and only right after the one before it.
 */
#ifndef LWW_DELTAS_H
#define LWW_DELTAS_H

#include "rule/rule.h"
#include "rule/sequence/number.h"

/* An Edit's "turn", once it has been let out of its key's queue. */
typedef struct Turn
{
	int64 follows; /* the number before it, leaving out those that have been skipped */
} Turn;

/* How far a key's sequence has come. */
typedef struct Progress
{
	int64 last_number;
	int64 queue; /* the id of its queue, or 0 */
} Progress;

/* As a Rule's "write".  An edit whose turn it is not is left as OUTCOME_BUFFERED. */
extern void deltas_write(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count,
						 bool expects_new_keys);

/* The caller holds the key's bucket. */
extern Progress deltas_read_progress(const SinkPlan *plan, const Row *key);
extern void deltas_set_queue(const SinkPlan *plan, const Row *key, int64 queue);

#endif
