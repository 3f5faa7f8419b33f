/*
 * group.h
 *		Copies offsets to a consumer group, only so that Kafka's lag tools can show them.
 */
#ifndef LWW_GROUP_H
#define LWW_GROUP_H

#include "reader/cluster.h"

/* Call this before each refresh ends.  Worker 0 copies for the other workers too. */
extern void group_copy_offsets(Cluster *cluster);

#endif
