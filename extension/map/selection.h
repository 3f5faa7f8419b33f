/*
 * selection.h
 *		Applies only_when and deleted_when, and notices where they leave a record in doubt.
 */
#ifndef LWW_SELECTION_H
#define LWW_SELECTION_H

#include "map/intake.h"
#include "path/condition.h"

/* How often a test of only_when has found its path, in the present batch. */
typedef struct PathCount
{
	int64 present;
	int64 absent;     /* it stays 0 unless the test needs its path */
	char *near_match; /* the path of a field that would have met the test; or NULL */
} PathCount;

typedef struct Selection
{
	const Intake *intake;
	Condition *only_when;    /* or NULL */
	Condition *deleted_when; /* or NULL */
	bool takes_patches;
	int ntests;        /* of only_when */
	PathCount *counts; /* for each of those */
	bool is_cleared;   /* records are known to have all the paths that only_when needs */
} Selection;

extern Selection *selection_compile(const Intake *intake, const Sink *sink, bool takes_patches);

/* Sets the counts back to nothing. */
extern void selection_begin_batch(Selection *selection);

/* These test the present record, and raise if it does not tell. */
extern bool selection_takes(Selection *selection, bool is_upsert);
extern bool selection_deletes(const Selection *selection);

/* Could that test of only_when, by a slip in its path, skip every record? */
extern bool selection_watches_path(const Selection *selection, int test);

/* Says in a sentence that records lack the path of that test of only_when. */
extern char *selection_describe_absence(const Selection *selection, int test);

#endif
