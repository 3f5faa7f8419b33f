/*
 * progress.h
 *		How far a reader's committed offsets are from the ends of its topics.
 *
 * All of this means something only while the reader knows all its topics.
 */
#ifndef LWW_PROGRESS_H
#define LWW_PROGRESS_H

#include "reader/reader.h"

/*
 * A request number at which all that was in the topics has been committed, or 0.  The caller keeps
 * the greatest that it has been told.
 */
extern uint64 progress_caught_up(Reader *reader);

/*
 * Returns the lag in offsets, and lowers *behind_since to the time up to which every partition
 * that lags is complete.
 */
extern int64 progress_lag(const Reader *reader, TimestampTz *behind_since);

/* The ends that are known, as a List of PartitionOffsets. */
extern List *progress_ends(const Reader *reader);

#endif
