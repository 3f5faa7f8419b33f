/*
 * dispatcher.c
 *		Gives the runners of one lww_kafka server their turns, as records and metadata arrive.
 */
#include "postgres.h"

#include "reader/fetch.h"
#include "reader/group.h"
#include "runner/dispatcher.h"

Dispatcher *
dispatcher_open(const KafkaOptions *options)
{
	Cluster *cluster = cluster_open(options);
	Dispatcher *dispatcher = MemoryContextAllocZero(cluster->context, sizeof(Dispatcher));

	dispatcher->cluster = cluster;
	return dispatcher;
}

void
dispatcher_close(Dispatcher *dispatcher)
{
	while (dispatcher->runners != NIL)
		dispatcher_remove(dispatcher, linitial(dispatcher->runners));
	cluster_close(dispatcher->cluster);
}

void
dispatcher_add(Dispatcher *dispatcher, Runner *runner)
{
	MemoryContext outer = MemoryContextSwitchTo(dispatcher->cluster->context);

	dispatcher->runners = lappend(dispatcher->runners, runner);
	MemoryContextSwitchTo(outer);
	runner_start(runner, dispatcher->cluster);
}

void
dispatcher_remove(Dispatcher *dispatcher, Runner *runner)
{
	dispatcher->runners = list_delete_ptr(dispatcher->runners, runner);
	runner_destroy(runner);
}

/* While a refresh is under way none is due: the metadata thread wakes us when that has ended. */
static TimestampTz
refresh_due_at(const Dispatcher *dispatcher, uint64 request)
{
	TimestampTz wanted_at = DT_NOEND;
	ListCell *cell;

	if (dispatcher->cluster->refresh.metadata != NULL)
		return DT_NOEND;
	foreach (cell, dispatcher->runners)
	{
		TimestampTz at = runner_wants_refresh_at(lfirst(cell));

		wanted_at = Min(wanted_at, at);
	}
	return cluster_refresh_due_at(dispatcher->cluster, request, wanted_at);
}

static void
refresh_metadata(Dispatcher *dispatcher, uint64 request)
{
	Cluster *cluster = dispatcher->cluster;
	ListCell *cell;

	if (cluster_receive_refresh(cluster))
	{
		foreach (cell, dispatcher->runners)
			runner_take_refresh(lfirst(cell));
		fetch_watch_for_stall(cluster);
		group_copy_offsets(cluster);
		cluster_end_refresh(cluster);
	}
	if (GetCurrentTimestamp() >= refresh_due_at(dispatcher, request))
	{
		cluster_begin_refresh(cluster, request);
		foreach (cell, dispatcher->runners)
			runner_ask_refresh(lfirst(cell));
		cluster_send_refresh(cluster);
	}
}

TimestampTz
dispatcher_work(Dispatcher *dispatcher, uint64 request)
{
	bool is_busy = false;
	ListCell *consumer;
	ListCell *cell;

	refresh_metadata(dispatcher, request);

	/* One consumer's records are committed before the next is polled, which bounds the memory. */
	foreach (consumer, dispatcher->cluster->consumers)
	{
		if (!fetch_records(dispatcher->cluster, lfirst(consumer)))
			continue;
		is_busy = true;
		foreach (cell, dispatcher->runners)
			runner_run(lfirst(cell));
	}

	/* A gate may hold more records whose turn has come than one round takes. */
	foreach (cell, dispatcher->runners)
	{
		if (runner_has_more(lfirst(cell)))
			runner_run(lfirst(cell));
		is_busy |= runner_has_more(lfirst(cell));
	}
	return is_busy ? 0 : refresh_due_at(dispatcher, request);
}
