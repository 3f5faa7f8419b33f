/*
 * transaction.h
 *		A worker's transactions, none of which may end the worker or hold it up for long.
 */
#ifndef LWW_TRANSACTION_H
#define LWW_TRANSACTION_H

#include "runtime/activity.h"

/* Call this once, after connecting. */
extern void transactions_prepare(void);

/*
 * Runs the work in a transaction and commits it.  If either fails, all is rolled back and the
 * error is returned.  The work runs in the caller's memory context.
 */
extern ErrorData *try_in_transaction(void (*work)(void *), void *arg);

/*
 * Makes deferred constraints immediate, also on tables that triggers write.  A violation at commit
 * could not be traced to a record.
 */
extern void check_constraints_at_once(void);

/* After a lock timeout: the processes that were in the way. */
extern Blockers transaction_blockers(void);

/* Cancels the work of the current try_in_transaction after this long, but never its commit. */
extern void transaction_limit_time(int milliseconds);

/* Fails the sink in a transaction of its own, unless it has changed.  False if that went wrong. */
extern bool try_to_fail_sink(int32 sink_id, int64 revision, int sqlstate, const char *cause);

#endif
