/*
 * runner.h
 *		Runs one revision of a sink through its reader, its gate and its committer.
 *
 * No call here raises for a fault of the sink.  One that may pass makes the runner drop all that is
 * not committed, and start again from the stored offsets after a while.  Any other fails the sink.
 * Either way the worker's other sinks go on.
 */
#ifndef LWW_RUNNER_H
#define LWW_RUNNER_H

#include "reader/cluster.h"

typedef struct Runner Runner;

/* The runner takes over the memory context, in which the Sink must be. */
extern Runner *runner_create(const Sink *sink, MemoryContext context);

/* It begins to read with the cluster's next metadata refresh. */
extern void runner_start(Runner *runner, Cluster *cluster);

/* In place of runner_start: reports why the sink has no cluster, and destroys the runner. */
extern void runner_abandon(Runner *runner, const ErrorData *error);
extern void runner_destroy(Runner *runner);

/* Is it running that revision of that sink, and not retired? */
extern bool runner_serves(const Runner *runner, const Sink *sink);

/* One round: commits those of the fetched records that the gate releases. */
extern void runner_run(Runner *runner);

/* Could another round commit more, with no new record? */
extern bool runner_has_more(const Runner *runner);

/* When it wants a metadata refresh ahead of the routine one, or DT_NOEND. */
extern TimestampTz runner_wants_refresh_at(const Runner *runner);

/* Its part in a refresh of its cluster: before that is sent, and once it is answered. */
extern void runner_ask_refresh(Runner *runner);
extern void runner_take_refresh(Runner *runner);

#endif
