/*
 * sequence.h
 *		Keeps the records of a sequence that come before their turn, and applies them in it.
 */
#ifndef LWW_SEQUENCE_H
#define LWW_SEQUENCE_H

#include "apply/batch.h"

/*
 * After a batch: queues what the merge has turned away, releases all that can go, and amends the
 * verdicts and the counts.  Returns whether it has parked a record of an earlier batch.
 */
extern bool sequence_settle(SinkPlan *plan, const Record *records, Verdict *verdicts, int count,
							int options, Counts *counts);

/* Gives up on the key's first gap.  Returns whether it had one. */
extern bool sequence_skip_gap(SinkPlan *plan, const Change *key, Counts *counts);

/* The ids, as a bigint[], of the queues whose next record has come and is parked as waiting. */
extern Arg sequence_waiting_queues(SinkPlan *plan);

/* Before parked records are discarded: gives up on the numbers of those that show theirs. */
extern void sequence_skip_parked(SinkPlan *plan, Arg ids);

#endif
