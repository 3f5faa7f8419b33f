/*
 * group.h
 *		Copies offsets to a consumer group, only so that Kafka's lag tools can show them.
 */
#ifndef LWW_GROUP_H
#define LWW_GROUP_H

#include "feed/cluster.h"

/* After each survey, in worker 0, which does it for the others too. */
extern void group_copy_offsets(Cluster *cluster);

#endif
