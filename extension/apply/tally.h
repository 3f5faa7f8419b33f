/*
 * tally.h
 *		How many records came to each outcome, and how long that took.
 */
#ifndef LWW_TALLY_H
#define LWW_TALLY_H

#include "map/change.h"

typedef struct Tally
{
	int64 counts[OUTCOME_COUNT];
	double fetch_seconds;
	double decode_seconds;
	double write_seconds;
} Tally;

extern const char *const outcome_names[OUTCOME_COUNT];

extern int64 tally_total(const Tally *tally);
extern void tally_add(Tally *sum, const Tally *tally); /* the counts */

/* Adds it to the sink's counters in lww.status. */
extern void tally_store(const Sink *sink, int worker, const Tally *tally);

/* Makes it the result of a function that returns rows of (outcome, count). */
extern Datum tally_return(FunctionCallInfo fcinfo, const Tally *tally);

/* "3 inserted, 1 stale" */
extern char *tally_describe(const Tally *tally);

#endif
