/*
 * runs.h
 *		Hands a rule its edits a run at a time.  A run is edits of one key, in their order.
 */
#ifndef LWW_RUNS_H
#define LWW_RUNS_H

#include "rule/writer.h"

typedef struct Run
{
	Edit **edits;
	int count;
	int key; /* its index among the writer's keys */
} Run;

/* Fails as writer_write_row() does, having written nothing. */
typedef bool (*RunWriter)(Writer *writer, Run run, void *arg);

typedef enum RunOrder
{
	RUN_BY_ARRIVAL,
	RUN_BY_VERSION, /* and by arrival where versions are equal */
} RunOrder;

/*
 * Where nothing can observe the writes, the edits are sorted by key, so that runs are long and the
 * index is read in order.  Elsewhere each edit is a run of its own, in the order of arrival.  The
 * table must have a key.
 */
extern void runs_write(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count,
					   RunOrder order, RunWriter write, void *arg);

/* Writes one run, again and again until no one else has changed its row meanwhile. */
extern void run_write(Writer *writer, Run run, RunWriter write, void *arg);

/* Returns a sorted copy of the array. */
extern Edit **edits_sort_by_key(const Layout *layout, Edit **edits, int count, RunOrder order);

extern bool run_has_delete(Run run);

#endif
