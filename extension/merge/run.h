/*
 * run.h
 *		Private to the merge: how the changes to one key reach the tables.
 *
 * A run is changes to one key, in the order they came.  What is stored for the key is read
 * once, a rule folds the run into it in memory, and the difference is written.
 */
#ifndef LWW_RUN_H
#define LWW_RUN_H

#include "nodes/execnodes.h"

#include "merge/merge.h"
#include "merge/rule.h"
#include "merge/tombstones.h"

/* The tables, open. */
typedef struct Merge
{
	const Layout *layout;
	Bounds *bounds;
	Store *table;
	Tombstones *tombstones;
	ExprContext *expressions; /* its per-tuple memory is current, and reset for each run */
	ExprState **fills;
	Expression **combines;
	MemoryContext scratch; /* for those */
	int probes_left;       /* before it bets that keys are new; negative if it never will */
	Change *stored;
	Change *row; /* the whole row that is to be written */
} Merge;

/* run.c */
extern void run_merge(Merge *merge, Change **run, int count);
extern const Change *run_fetch_row(Merge *merge, const Change *key);

/* As run_fetch_row, and counts it in probes_left. */
extern const Change *run_probe_row(Merge *merge, const Change *key);

/* Must the key's memo be fetched, now that its row has been? */
extern bool run_needs_memo(const Merge *merge, const Change *row, Change **run, int count);

/* A row that a later change replaces is never written, but the table must still accept it. */
extern void run_check_row(Merge *merge, const KeyState *state, const Change *lasting);

/*
 * Turns the stored row into the wanted one.  "lasting" is the stored row, or NULL if it came to
 * an end on the way.  Fails if someone else has changed the row since it was fetched.
 */
extern bool run_write_row(Merge *merge, const KeyState *stored, const Change *lasting,
						  const KeyState *wanted);

/* run_sequence.c; the first fails as run_write_row does. */
extern bool run_merge_sequence(Merge *merge, Change **run, int count);
extern Progress run_read_progress(Merge *merge, const Change *key);
extern void run_set_queue(Merge *merge, const Change *key, int64 queue);

/* run_append.c: all of a batch, and the same sorted by key if there is one. */
extern void run_append(Merge *merge, Change **changes, Change **sorted, int count);

/* run_patches.c */
extern bool run_merge_patches(Merge *merge, Change **run, int count, const Change *row, Memo memo);
extern void run_merge_arrival(Merge *merge, Change *change);
extern uint64 run_clear_partial_rows(Merge *merge, const Change *version);

#endif
