/*
 * batch.h
 *		Takes records through the mapping and the merge, and finds those that are at fault.
 *
 * Workers, lww.apply and lww.retry all come through here, in their caller's transaction.
 */
#ifndef LWW_BATCH_H
#define LWW_BATCH_H

#include "fault.h"
#include "apply/plan.h"
#include "pipeline/counts.h"

/* A batch ends with the record that reaches either bound. */
#define BATCH_MAX_RECORDS 10000
#define BATCH_MAX_BYTES (8 * 1024 * 1024)

/* Options. */
#define BATCH_RAISE 0x01 /* a bad record is an error */
#define BATCH_IGNORE_HORIZON 0x02
#define BATCH_OWN_KEYS 0x04   /* leave the keys that are not of the plan's worker to the others */
#define BATCH_EXPECT_NEW 0x08 /* faster if no key has a row; else it may leave dead tuples */

typedef struct Verdict
{
	Outcome outcome;
	Fault *fault;    /* if the outcome is OUTCOME_PARKED */
	Change *change;  /* NULL if the record made none */
	bool is_foreign; /* another worker counts it */
} Verdict;

/*
 * Applies the records, adds them to the counts, and returns a verdict on each.  One that is at
 * fault leaves no trace, and is the caller's to park.
 */
extern Verdict *batch_apply(SinkPlan *plan, const Record *records, int count, int options,
							Counts *counts);

/* Its two halves.  The first writes nothing, and gives an outcome only where it gives no change. */
extern Verdict *batch_map(SinkPlan *plan, const Record *records, int count, int options);
extern Verdict *batch_apply_changes(SinkPlan *plan, Change **changes, int count, int options,
									Counts *counts);

extern bool batch_key_is_foreign(const SinkPlan *plan, int options, const Change *key);

#endif
