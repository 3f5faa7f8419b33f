/*
 * transaction.c
 *		A worker's transactions, none of which may end the worker or hold it up for long.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/proc.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"
#include "utils/timeout.h"

#include "pipeline/filter_watch.h"
#include "runtime/transaction.h"

/*
 * A worker has other sinks to serve, so it soon gives up on a lock.  That is also sooner than
 * the deadlock detector looks, so in a deadlock it is the worker that yields.
 */
#define LOCK_TIMEOUT "400ms"
#define SAMPLE_INTERVAL_MS 150

static TimeoutId sampler;
static volatile LOCKMODE awaited_mode;
static LOCKTAG awaited_tag;

/* Once a lock timeout has been raised nothing says which lock it was, so a timer notes that. */
static void
sample_awaited_lock(void)
{
	const LOCK *lock = MyProc->waitLock;

	if (lock == NULL)
		return;
	awaited_tag = lock->tag;
	awaited_mode = MyProc->waitLockMode;
}

void
transactions_prepare(void)
{
	SetConfigOption("default_transaction_isolation", "read committed", PGC_SUSET, PGC_S_OVERRIDE);
	SetConfigOption("lock_timeout", LOCK_TIMEOUT, PGC_SUSET, PGC_S_OVERRIDE);
	sampler = RegisterTimeout(USER_TIMEOUT, sample_awaited_lock);
}

void
transaction_limit_time(int milliseconds)
{
	enable_timeout_after(STATEMENT_TIMEOUT, milliseconds);
}

ErrorData *
try_in_transaction(void (*work)(void *), void *arg)
{
	MemoryContext context = CurrentMemoryContext;
	ErrorData *volatile error = NULL;

	awaited_mode = NoLock;
	enable_timeout_every(sampler,
						 TimestampTzPlusMilliseconds(GetCurrentTimestamp(), SAMPLE_INTERVAL_MS),
						 SAMPLE_INTERVAL_MS);
	SetCurrentStatementStartTimestamp();
	PG_TRY();
	{
		StartTransactionCommand();
		PushActiveSnapshot(GetTransactionSnapshot());
		MemoryContextSwitchTo(context);
		work(arg);
		disable_timeout(STATEMENT_TIMEOUT, false);
		PopActiveSnapshot();
		CommitTransactionCommand();
	}
	PG_CATCH();
	{
		disable_timeout(STATEMENT_TIMEOUT, false);
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		HOLD_INTERRUPTS();
		AbortOutOfAnyTransaction();
		RESUME_INTERRUPTS();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	disable_timeout(sampler, false);

	/* A cancel request that came too late to end the transaction must not end the worker. */
	QueryCancelPending = false;

	/* Autovacuum goes by these statistics. */
	pgstat_report_stat(false);
	return error;
}

void
check_constraints_at_once(void)
{
	AfterTriggerSetState(&(ConstraintsSetStmt){.type = T_ConstraintsSetStmt, .deferred = false});
}

static bool
conflicts(const LockInstanceData *instance, LOCKMASK modes)
{
	LOCKMASK wanted = instance->waitLockMode != NoLock ? LOCKBIT_ON(instance->waitLockMode) : 0;

	return memcmp(&instance->locktag, &awaited_tag, sizeof(LOCKTAG)) == 0 &&
		   ((instance->holdMask | wanted) & modes) != 0;
}

Blockers
transaction_blockers(void)
{
	Blockers blockers = {0};
	LockData *locks;
	LOCKMASK modes;

	if (awaited_mode == NoLock || awaited_mode > MaxLockMode)
		return blockers;
	modes = GetLockTagsMethodTable(&(LOCKTAG){.locktag_lockmethodid = DEFAULT_LOCKMETHOD})
				->conflictTab[awaited_mode];
	locks = GetLockStatusData();
	for (int i = 0; i < locks->nelements && blockers.count < MAX_BLOCKERS; i++)
		if (conflicts(&locks->locks[i], modes))
			blockers.pids[blockers.count++] = locks->locks[i].leaderPid;
	return blockers;
}

typedef struct Failure
{
	int32 sink_id;
	int64 revision;
	int sqlstate;
	const char *cause;
	const Sink *failed;
} Failure;

/* We take only a share lock, so as not to wait for lww.apply or for another worker. */
static void
store_failure(void *arg)
{
	Failure *failure = arg;
	Sink *sink = catalog_exists() ? sink_by_id(failure->sink_id, ShareLock) : NULL;

	if (sink == NULL || sink->revision != failure->revision)
		return;
	sink_set_failed(sink, failure->cause);
	if (failure->sqlstate == ERRCODE_SINK_DOES_NOT_FIT)
		filter_watch_rewind(sink);
	failure->failed = sink;
}

/* The cause may quote a record, which does not belong in the log. */
bool
try_to_fail_sink(int32 sink_id, int64 revision, int sqlstate, const char *cause)
{
	Failure failure = {sink_id, revision, sqlstate, cause};

	if (try_in_transaction(store_failure, &failure) != NULL)
		return false;
	if (failure.failed != NULL)
		ereport(WARNING,
				errmsg("sink \"%s\" has failed with SQLSTATE %s", failure.failed->name,
					   unpack_sql_state(sqlstate)),
				errhint("The cause is in lww.status."));
	return true;
}
