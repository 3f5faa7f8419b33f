/*
 * fetch.h
 *		Moves records from a cluster's shared consumers to the readers that they are for.
 */
#ifndef LWW_FETCH_H
#define LWW_FETCH_H

#include "reader/cluster.h"

/*
 * Takes what has arrived, up to FETCH_MAX_RECORDS, and never waits.  Returns false if there was
 * nothing; otherwise it must be called again before the worker sleeps.
 */
extern bool fetch_records(Cluster *cluster, SharedConsumer *from);

/* After a refresh: marks the cluster as stalled if a consumer has silently stopped fetching. */
extern void fetch_watch_for_stall(Cluster *cluster);

#endif
