/*
 * worker.c
 *		A process that serves the running sinks of one database and owner: all of them if its
 *		number is 0, and else those that have more workers than that.
 *
 * It connects as that owner.  Were it a superuser's session that only switched its user id, a
 * trigger could switch back.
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

#include "feed/cluster.h"
#include "kafka/threads.h"
#include "runtime/slots.h"
#include "runtime/transaction.h"
#include "tasks/tasks.h"

/* The launcher starts a worker by this name. */
PGDLLEXPORT void lww_worker_main(Datum slot);

/* Changes to sinks are announced; those to servers and user mappings are found by looking. */
#define RELOAD_INTERVAL_MS 2000

static List *clusters;
static Oid owner;
static bool has_tasks;

typedef struct Enrolment
{
	const Sink *listed;
	MemoryContext context;
	Feed *feed;
	Cluster *cluster;
} Enrolment;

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

/* If they can no longer be loaded, each sink will fail with the cause when it starts again. */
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

/* Takes the feed's sink off the list, if it is there unchanged. */
static bool
claim_sink(List **sinks, const Feed *feed)
{
	ListCell *cell;

	foreach (cell, *sinks)
	{
		const Sink *sink = lfirst(cell);

		if (sink->id == feed->sink->id && sink->revision == feed->sink->revision && !feed->retired)
		{
			*sinks = foreach_delete_current(*sinks, cell);
			return true;
		}
	}
	return false;
}

static Cluster *
find_or_open_cluster(const char *server)
{
	MemoryContext outer;
	Cluster *cluster;
	ListCell *cell;

	foreach (cell, clusters)
		if (strcmp(((Cluster *) lfirst(cell))->options->server, server) == 0)
			return lfirst(cell);
	cluster = cluster_open(options_load(server, owner));
	outer = MemoryContextSwitchTo(TopMemoryContext);
	clusters = lappend(clusters, cluster);
	MemoryContextSwitchTo(outer);
	return cluster;
}

static void
enrol(void *arg)
{
	Enrolment *enrolment = arg;
	MemoryContext outer = MemoryContextSwitchTo(enrolment->context);
	Sink *sink = catalog_exists() ? sink_by_id(enrolment->listed->id, NoLock) : NULL;

	MemoryContextSwitchTo(outer);
	if (sink == NULL || sink->revision != enrolment->listed->revision)
		return;
	enrolment->feed = feed_create(sink, enrolment->context);
	enrolment->cluster = find_or_open_cluster(sink->server);
}

/* If it fails for the moment, the next reload tries again. */
static void
start_feed(const Sink *sink)
{
	static TimestampTz problem_logged_at; /* outlives the feeds that fail here */
	Enrolment enrolment = {
		sink, AllocSetContextCreate(TopMemoryContext, "lww feed", ALLOCSET_START_SMALL_SIZES)};
	ErrorData *error = try_in_transaction(enrol, &enrolment);

	if (enrolment.feed == NULL)
		MemoryContextDelete(enrolment.context);
	else if (error == NULL)
		cluster_add_feed(enrolment.cluster, enrolment.feed);
	else
	{
		enrolment.feed->problem_logged_at = problem_logged_at;
		feed_handle_error(enrolment.feed, error);
		problem_logged_at = enrolment.feed->problem_logged_at;
		feed_destroy(enrolment.feed);
	}
}

/* Brings the feeds in line with the catalog.  Returns whether there may be any sink to serve. */
static bool
reload(void)
{
	List *sinks = NIL;
	bool any;
	ListCell *cell;

	if (try_in_transaction(list_sinks, &sinks) != NULL)
		return true;
	any = sinks != NIL || has_tasks;
	foreach (cell, clusters)
	{
		Cluster *cluster = lfirst(cell);
		ListCell *inner;

		if (cluster->is_stalled || !any_reads_from(sinks, cluster) || options_have_changed(cluster))
		{
			clusters = foreach_delete_current(clusters, cell);
			cluster_close(cluster);
			continue;
		}
		foreach (inner, list_copy(cluster->feeds))
			if (!claim_sink(&sinks, lfirst(inner)))
				cluster_remove_feed(cluster, lfirst(inner));
	}
	foreach (cell, sinks)
		start_feed(lfirst(cell));
	return any;
}

static void
serve(void)
{
	MemoryContext round =
		AllocSetContextCreate(TopMemoryContext, "lww round", ALLOCSET_DEFAULT_SIZES);
	TimestampTz reload_at = 0;
	uint64 request = 0;

	for (; workers_enabled; MemoryContextReset(round))
	{
		uint64 latest = slot_latest_request();
		TimestampTz wake_at;
		TimestampTz due;
		ListCell *cell;

		MemoryContextSwitchTo(round);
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
		foreach (cell, clusters)
		{
			due = cluster_work(lfirst(cell), request);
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

/* A cancel ends the batch that is under way, if there is one, and nothing more. */
static void
handle_cancel(SIGNAL_ARGS)
{
	if (IsTransactionState())
		StatementCancelHandler(postgres_signal_arg);
}

/* Or glibc gives each batch's memory back to the kernel, and the next faults it in anew. */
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
