/*
 * committer.h
 *		Commits the batches of one or more sinks in one transaction, whole or not at all.
 *
 * Rows, tombstones, parked records, counters and offsets all go in that transaction.  So after a
 * crash at any point, the stored offsets say just what the tables hold.
 *
 * Sinks that share a transaction share its faults.  So each sink has a committer of its own, unless
 * its batches must be committed with those of others.
 */
#ifndef LWW_COMMITTER_H
#define LWW_COMMITTER_H

#include "pipeline/job.h"
#include "reader/sink_batch.h"

typedef struct Committer Committer;

typedef enum CommitOutcome
{
	COMMIT_DONE,
	COMMIT_SINK_CHANGED, /* one of the sinks has a new revision, and is now retired */
	COMMIT_TOO_SLOW,     /* it was cancelled, and the capacity is now smaller */
	COMMIT_FAILED,
} CommitOutcome;

/* It lasts as long as the current memory context. */
extern Committer *committer_create(void);

/* How many records one transaction can take in good time, to judge by the last ones. */
extern int committer_capacity(const Committer *committer);

/*
 * Commits a List of SinkBatches, at most one for each sink, writing them in that order.  Nothing is
 * written unless the outcome is COMMIT_DONE.  *error is set for COMMIT_FAILED, and else is NULL.
 *
 * "can_be_shorter" says that the caller could try again with fewer records, and so lets a
 * transaction that takes too long be cancelled.
 *
 * Call this outside any transaction.  It allocates in the current memory context.
 */
extern CommitOutcome committer_commit(Committer *committer, List *batches, bool can_be_shorter,
									  ErrorData **error);

/* After COMMIT_FAILED: what the error is about.  It is good for as long as the error and the
 * batches are. */
extern Culprit committer_culprit(const Committer *committer);

#endif
