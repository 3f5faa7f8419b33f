/*
 * start.h
 *		Turns "start_from" into offsets, by asking the brokers.
 */
#ifndef LWW_START_H
#define LWW_START_H

#include "catalog/offsets.h"
#include "catalog/sink.h"

/*
 * Returns a List of PartitionOffsets for the topics that the entries name.  Unless "must_succeed",
 * what cannot be found out about 'earliest' is only a warning: a partition that has no stored
 * offset starts there anyway.
 */
extern List *start_resolve(const Sink *sink, List *entries, const char *start_from,
						   bool must_succeed);

/* Raises unless the offset is in the partition, or is its end. */
extern PartitionOffset *start_at_offset(const Sink *sink, const char *topic, int32 partition,
										int64 offset);

#endif
