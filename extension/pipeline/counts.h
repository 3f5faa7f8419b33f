/*
 * counts.h
 *		How many records came to each outcome, and how long that took.
 */
#ifndef LWW_COUNTS_H
#define LWW_COUNTS_H

#include "map/edit.h"

typedef struct Counts
{
	int64 of[OUTCOME_COUNT];
	double fetch_seconds;
	double decode_seconds;
	double write_seconds;
} Counts;

extern const char *const outcome_names[OUTCOME_COUNT];

extern int64 counts_total(const Counts *counts);
extern void counts_add(Counts *sum, const Counts *counts);

/* Adds it to the sink's counters in lww.status. */
extern void counts_store(const Sink *sink, int worker, const Counts *counts);

/* Makes it the result of a function that returns rows of (outcome, count). */
extern Datum counts_return(FunctionCallInfo fcinfo, const Counts *counts);

/* "3 inserted, 1 stale" */
extern char *counts_describe(const Counts *counts);

#endif
