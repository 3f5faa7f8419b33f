/*
 * launcher.c
 *		The process that keeps a worker in each slot.
 *
 * It connects to no database, so it never keeps one from being dropped or copied.  When it starts,
 * it sends a discovery process to each database in turn, which requests slots for the sinks there.
 * (pg_stat_activity shows that as "lww_sink scout".)  From then on, the sessions that change sinks
 * make the requests.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/sinval.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/wait_event.h"

#include "catalog/sink.h"
#include "launcher.h"
#include "runtime/backoff.h"
#include "runtime/slots.h"
#include "tasks/tasks.h"
#include "wait_events.h"

#define RETRY_INTERVAL_MS 250

/*
 * The longest wait before a worker that keeps dying is started again, as when its owner may not
 * log in.  It is long because the server logs each death.
 */
#define RELAUNCH_MAX_MS 60000

/* What the launcher alone knows about a slot. */
typedef struct Launch
{
	BackgroundWorkerHandle *handle;
	uint64 request; /* the slot's, at the last attempt */
	TimestampTz started_at;
	Backoff backoff;
} Launch;

static Launch launches[SLOT_COUNT];
static List *unvisited_databases;
static BackgroundWorkerHandle *discovery;

static BackgroundWorker
describe_process(const char *type, const char *function, Datum arg)
{
	BackgroundWorker process = {
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = BGW_NEVER_RESTART,
		.bgw_library_name = "lww_sink",
		.bgw_main_arg = arg,
	};

	strlcpy(process.bgw_name, type, sizeof(process.bgw_name));
	strlcpy(process.bgw_type, type, sizeof(process.bgw_type));
	strlcpy(process.bgw_function_name, function, sizeof(process.bgw_function_name));
	return process;
}

void
launcher_register(void)
{
	BackgroundWorker launcher = describe_process("lww_sink launcher", "lww_launcher_main", 0);

	launcher.bgw_restart_time = 1;
	RegisterBackgroundWorker(&launcher);
}

static bool
start_process(const char *type, const char *function, Datum arg, BackgroundWorkerHandle **handle)
{
	BackgroundWorker process = describe_process(type, function, arg);

	process.bgw_notify_pid = MyProcPid;
	return RegisterDynamicBackgroundWorker(&process, handle);
}

/* Forgets the handle once its process has stopped. */
static bool
is_running(BackgroundWorkerHandle **handle)
{
	pid_t pid;

	if (*handle != NULL && GetBackgroundWorkerPid(*handle, &pid) == BGWH_STOPPED)
	{
		pfree(*handle);
		*handle = NULL;
	}
	return *handle != NULL;
}

static void
list_databases(void)
{
	Relation catalog;
	TableScanDesc scan;
	HeapTuple tuple;

	StartTransactionCommand();
	(void) GetTransactionSnapshot();
	catalog = table_open(DatabaseRelationId, AccessShareLock);
	scan = table_beginscan_catalog(catalog, 0, NULL);
	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_database database = (Form_pg_database) GETSTRUCT(tuple);
		MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);

		if (database->datallowconn)
			unvisited_databases = lappend_oid(unvisited_databases, database->oid);
		MemoryContextSwitchTo(outer);
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	CommitTransactionCommand();
}

static bool
still_exist(const Slot *slot)
{
	bool exist;

	StartTransactionCommand();
	exist = SearchSysCacheExists1(DATABASEOID, ObjectIdGetDatum(slot->database)) &&
			SearchSysCacheExists1(AUTHOID, ObjectIdGetDatum(slot->role));
	CommitTransactionCommand();
	return exist;
}

/* Frees the slot, unless a new request or a worker has come meanwhile. */
static void
free_slot(int index, uint64 request)
{
	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	if (shared->slots[index].request == request && shared->slots[index].pid == 0)
		shared->slots[index] = (Slot){0};
	LWLockRelease(shared->lock);
	SetLatch(MyLatch);
}

/* Returns whether the slot is waiting for another attempt. */
static bool
tend_slot(int index)
{
	Launch *launch = &launches[index];
	bool was_running = launch->handle != NULL;
	Slot slot;

	if (is_running(&launch->handle))
		return false;
	LWLockAcquire(shared->lock, LW_SHARED);
	slot = shared->slots[index];
	LWLockRelease(shared->lock);

	/* A worker for which we have no handle was started by an earlier launcher. */
	if (!OidIsValid(slot.database) || slot.pid != 0 || !workers_enabled)
		return false;
	if (slot.request != launch->request ||
		(was_running &&
		 TimestampDifferenceExceeds(launch->started_at, GetCurrentTimestamp(), BACKOFF_MAX_MS)))
		backoff_reset(&launch->backoff);
	else if (was_running)
		backoff_fail_up_to(&launch->backoff, RELAUNCH_MAX_MS);
	launch->request = slot.request;

	if (slot.finished == slot.request || !still_exist(&slot))
	{
		free_slot(index, slot.request);
		return false;
	}
	if (!backoff_is_over(&launch->backoff))
		return true;
	launch->started_at = GetCurrentTimestamp();
	if (start_process("lww_sink worker", "lww_worker_main", Int32GetDatum(index), &launch->handle))
		return false;

	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	strlcpy(shared->slots[index].problem, NO_PROCESS_FREE, sizeof(slot.problem));
	LWLockRelease(shared->lock);
	return true;
}

/* Returns whether a database is still to be visited, and no process is free for that. */
static bool
tend_discovery(void)
{
	bool starved = false;

	if (!is_running(&discovery) && unvisited_databases != NIL)
	{
		starved = !start_process("lww_sink scout", "lww_discovery_main",
								 ObjectIdGetDatum(linitial_oid(unvisited_databases)), &discovery);
		if (!starved)
			unvisited_databases = list_delete_first(unvisited_databases);
	}
	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	shared->discovery_is_starved = starved;
	LWLockRelease(shared->lock);
	return starved;
}

static void
publish_latch(int code, Datum latch)
{
	LWLockReleaseAll();
	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	shared->launcher = (Latch *) DatumGetPointer(latch);
	LWLockRelease(shared->lock);
}

void
lww_launcher_main(Datum arg)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	before_shmem_exit(publish_latch, PointerGetDatum(NULL));
	publish_latch(0, PointerGetDatum(MyLatch));
	list_databases();

	while (!ShutdownRequestPending)
	{
		bool must_retry = tend_discovery();

		for (int index = 0; index < SLOT_COUNT; index++)
			must_retry |= tend_slot(index);
		WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | (must_retry ? WL_TIMEOUT : 0),
				  RETRY_INTERVAL_MS, wait_event_of(WAIT_LAUNCHER_MAIN));
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		if (catchupInterruptPending)
			ProcessCatchupInterrupt();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}
	}

	/* Anything but 0 has the postmaster start us again, unless it is shutting down. */
	proc_exit(1);
}

void
lww_discovery_main(Datum database)
{
	ListCell *cell;

	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(database), InvalidOid, 0);

	/* Defaults that are set for the database must not make us fail or time out. */
	SetConfigOption("default_transaction_isolation", "read committed", PGC_SUSET, PGC_S_OVERRIDE);
	SetConfigOption("lock_timeout", "0", PGC_SUSET, PGC_S_OVERRIDE);

	StartTransactionCommand();
	foreach (cell, catalog_exists() ? sinks_running() : NIL)
		slot_request(((Sink *) lfirst(cell))->owner);
	foreach (cell, tasks_owners())
		slot_request(lfirst_oid(cell));
	CommitTransactionCommand();
}
