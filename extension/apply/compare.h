/*
 * compare.h
 *		Compares a table with the records that should have made it, writing nothing.
 *
 * Records, rows and tombstones are sorted together by key, on disk if need be.
 */
#ifndef LWW_COMPARE_H
#define LWW_COMPARE_H

#include "map/change.h"

typedef struct Comparison Comparison;

typedef void (*ProblemReporter)(const Layout *layout, const Change *key, const char *problem,
								void *arg);

extern Comparison *comparison_begin(const Layout *layout);
extern void comparison_add(Comparison *comparison, const Change *record);

/* Reads the table as the active snapshot sees it, and reports each key that is wrong. */
extern void comparison_finish(Comparison *comparison, ProblemReporter report, void *arg);

#endif
