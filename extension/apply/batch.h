/*
 * batch.h
 *		Takes records through the mapping and the merge, and finds those that are at fault.
 *
 * Workers, lww.apply and lww.retry all come through here, in their caller's transaction.
 */
#ifndef LWW_BATCH_H
#define LWW_BATCH_H

#include "apply/fault.h"
#include "apply/plan.h"

/* A batch ends with the record that reaches either bound. */
#define BATCH_MAX_RECORDS 10000
#define BATCH_MAX_BYTES (8 * 1024 * 1024)

typedef struct Verdict
{
	Outcome outcome;
	Fault *fault; /* if the outcome is OUTCOME_PARKED */
} Verdict;

typedef struct Tally
{
	int64 counts[OUTCOME_COUNT];
	double fetch_seconds;
	double decode_seconds;
	double write_seconds;
} Tally;

extern const char *const outcome_names[OUTCOME_COUNT];

/*
 * Applies the records, adds them to the tally, and returns a verdict on each.  One that is at
 * fault leaves no trace, and is the caller's to park; with "raise", it is an error instead.
 */
extern Verdict *batch_apply(SinkPlan *plan, const Record *records, int count, bool raise,
							Tally *tally);

/* As batch_apply, with records at fault treated as the sink's on_error says. */
extern void batch_apply_or_park(SinkPlan *plan, const Record *records, int count, Tally *tally);

/* Adds the tally to the sink's counters in lww.status. */
extern void tally_store(const Sink *sink, const Tally *tally);

#endif
