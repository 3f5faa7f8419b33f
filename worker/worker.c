/*
 * worker.c
 *		The process that serves the running sinks of one database and owner.
 *
 * Worker 0 serves all of them.  Worker n serves those whose setting "workers" is greater than n.
 *
 * It connects as that owner.  If it were a superuser's session that had only switched its user id,
 * a trigger could switch back.
 */
#include "postgres.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "catalog/stored_record.h"
#include "fault.h"
#include "kafka/threads.h"
#include "runner/dispatcher.h"
#include "runtime/slots.h"
#include "runtime/transaction.h"
#include "tasks/tasks.h"

/* The launcher starts a worker by this name. */
PGDLLEXPORT void lww_worker_main(Datum slot);

/*
 * A change to a sink wakes the worker.  Changes to servers and user mappings do not, so it also
 * reloads at intervals.
 */
#define RELOAD_INTERVAL_MS 2000

static List *dispatchers; /* one for each server that its sinks read from */
static Oid owner;
static bool has_tasks;

/* The work of making a runner for a sink. */
typedef struct Startup
{
	const Sink *listed;
	MemoryContext context; /* the runner's */
	Runner *runner;        /* NULL if the sink has changed since it was listed */
	Dispatcher *dispatcher;
} Startup;

static void
list_sinks(void *result)
{
	ListCell *cell;

	has_tasks = worker_number == 0 && tasks_reload(owner);
	foreach (cell, catalog_exists() ? sinks_running() : NIL)
	{
		Sink *sink = lfirst(cell);

		if (sink->owner != owner || sink->workers <= worker_number)
			continue;
		*(List **) result = lappend(*(List **) result, sink);
		if (worker_number == 0 && sink->workers > 1)
			slot_request_siblings(sink->workers);
	}
}

static void
load_options(void *arg)
{
	const KafkaOptions **options = arg;

	*options = options_load((*options)->server, owner);
}

/*
 * Options that can no longer be loaded count as changed.  Each sink then fails with the cause when
 * it starts again.
 */
static bool
options_have_changed(const Cluster *cluster)
{
	const KafkaOptions *current = cluster->options;
	ErrorData *error = try_in_transaction(load_options, &current);

	if (error != NULL)
		return fault_kind(error, false) != FAULT_PASSING;
	return !options_equal(cluster->options, current);
}

static bool
any_reads_from(List *sinks, const Cluster *cluster)
{
	ListCell *cell;

	foreach (cell, sinks)
		if (strcmp(((Sink *) lfirst(cell))->server, cluster->options->server) == 0)
			return true;
	return false;
}

/* Takes the runner's sink off the list, if it is there unchanged. */
static bool
claim_sink(List **sinks, const Runner *runner)
{
	ListCell *cell;

	foreach (cell, *sinks)
	{
		if (runner_serves(runner, lfirst(cell)))
		{
			*sinks = foreach_delete_current(*sinks, cell);
			return true;
		}
	}
	return false;
}

static Dispatcher *
find_or_open_dispatcher(const char *server)
{
	MemoryContext outer;
	Dispatcher *dispatcher;
	ListCell *cell;

	foreach (cell, dispatchers)
		if (strcmp(((Dispatcher *) lfirst(cell))->cluster->options->server, server) == 0)
			return lfirst(cell);
	dispatcher = dispatcher_open(options_load(server, owner));
	outer = MemoryContextSwitchTo(TopMemoryContext);
	dispatchers = lappend(dispatchers, dispatcher);
	MemoryContextSwitchTo(outer);
	return dispatcher;
}

/* The sink is loaded again, so that the runner has a copy in its own memory context. */
static void
create_runner(void *arg)
{
	Startup *startup = arg;
	MemoryContext outer = MemoryContextSwitchTo(startup->context);
	Sink *sink = catalog_exists() ? sink_by_id(startup->listed->id, NoLock) : NULL;

	MemoryContextSwitchTo(outer);
	if (sink == NULL || sink->revision != startup->listed->revision)
		return;
	startup->runner = runner_create(sink, startup->context);
	startup->dispatcher = find_or_open_dispatcher(sink->server);
}

/* If this fails for a reason that may pass, the next reload tries again. */
static void
start_sink(const Sink *sink)
{
	Startup startup = {
		sink, AllocSetContextCreate(TopMemoryContext, "lww runner", ALLOCSET_START_SMALL_SIZES)};
	ErrorData *error = try_in_transaction(create_runner, &startup);

	if (startup.runner == NULL)
		MemoryContextDelete(startup.context);
	else if (error == NULL)
		dispatcher_add(startup.dispatcher, startup.runner);
	else
		runner_abandon(startup.runner, error);
}

/* Brings the runners in line with the catalog.  Returns whether there may be any sink to serve. */
static bool
reload(void)
{
	List *sinks = NIL;
	bool any;
	ListCell *cell;

	if (try_in_transaction(list_sinks, &sinks) != NULL)
		return true;
	any = sinks != NIL || has_tasks;
	foreach (cell, dispatchers)
	{
		Dispatcher *dispatcher = lfirst(cell);
		const Cluster *cluster = dispatcher->cluster;
		ListCell *inner;

		if (cluster->is_stalled || !any_reads_from(sinks, cluster) || options_have_changed(cluster))
		{
			dispatchers = foreach_delete_current(dispatchers, cell);
			dispatcher_close(dispatcher);
			continue;
		}
		foreach (inner, list_copy(dispatcher->runners))
			if (!claim_sink(&sinks, lfirst(inner)))
				dispatcher_remove(dispatcher, lfirst(inner));
	}
	foreach (cell, sinks)
		start_sink(lfirst(cell));
	return any;
}

static void
serve(void)
{
	MemoryContext scratch =
		AllocSetContextCreate(TopMemoryContext, "lww main loop", ALLOCSET_DEFAULT_SIZES);
	TimestampTz reload_at = 0;
	uint64 request = 0;

	for (; workers_enabled; MemoryContextReset(scratch))
	{
		uint64 latest = slot_latest_request();
		TimestampTz wake_at;
		TimestampTz due;
		ListCell *cell;

		MemoryContextSwitchTo(scratch);
		if (latest != request || GetCurrentTimestamp() >= reload_at)
		{
			request = latest;
			if (!reload())
			{
				slot_finish(request);
				return;
			}
			reload_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), RELOAD_INTERVAL_MS);
		}

		due = tasks_work();
		wake_at = Min(due, reload_at);
		foreach (cell, dispatchers)
		{
			due = dispatcher_work(lfirst(cell), request);
			wake_at = Min(wake_at, due);
		}
		threads_wait(TimestampDifferenceMilliseconds(GetCurrentTimestamp(), wake_at),
					 WAIT_WORKER_MAIN);
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}
	}
}

/* A cancel request ends the transaction that is under way, if there is one, but not the worker. */
static void
handle_cancel(SIGNAL_ARGS)
{
	if (IsTransactionState())
		StatementCancelHandler(postgres_signal_arg);
}

/*
 * Keeps freed memory in the process.  Otherwise glibc gives each batch's memory back to the
 * kernel, and the next batch pays for page faults to get it again.
 */
static void
keep_batch_memory(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, 2 * BATCH_MAX_BYTES);
	mallopt(M_TRIM_THRESHOLD, 8 * BATCH_MAX_BYTES);
#endif
}

void
lww_worker_main(Datum slot)
{
	Oid database;

	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	pqsignal(SIGINT, handle_cancel);
	BackgroundWorkerUnblockSignals();
	if (!slot_occupy(DatumGetInt32(slot), &database, &owner))
		return;
	BackgroundWorkerInitializeConnectionByOid(database, owner, 0);
	pgstat_report_appname("lww_sink");
	pgstat_report_activity(STATE_IDLE, NULL);
	transactions_prepare();
	threads_prepare();
	keep_batch_memory();
	serve();
}
