/*
 * former_sinks.h
 *		What sinks have left to their table: how far they have read, and the numbers they skipped.
 *
 * The caller holds the sink's lock exclusively.
 */
#ifndef LWW_FORMER_SINKS_H
#define LWW_FORMER_SINKS_H

#include "catalog/offsets.h"

/* SQL for the ids under which the target $1 has offsets and queues. */
#define PAST_AND_PRESENT_SINKS                                                                     \
	"SELECT id FROM lww.sink WHERE target_id = $1"                                                 \
	" UNION ALL SELECT id FROM lww.former_sink WHERE target_id = $1"

/* Leaves the table these PartitionOffsets of the sink, if its next sink will need them. */
extern void former_sink_leave_offsets(const Sink *sink, List *offsets);

/*
 * Takes what was left for the topic, and returns where the sink starts there.  "wanted" is where
 * it would start otherwise, and is returned if nothing was left.  Both are Lists of
 * PartitionOffsets of that topic alone.
 */
extern List *former_sink_take_offsets(const Sink *sink, const char *topic, List *wanted,
									  bool may_skip_ahead);

/* The names of the topics for which offsets were left. */
extern List *former_sinks_topics(const Target *target);

extern void former_sink_leave_queues(const Sink *sink);
extern void former_sink_take_queues(const Sink *sink);

extern bool former_sinks_exist(const Target *target);
extern void former_sinks_remove(const Target *target);

#endif
