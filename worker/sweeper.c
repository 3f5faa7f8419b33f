/*
 * sweeper.c
 *		Retries the records that wait for another row, until they land or turn stale.
 *
 * What a record waits for may come from any sink, or from a user, so we can only try.  A sweep
 * goes round a sink's waiting records a chunk at a time.  It hurries on while chunks land, so
 * a backlog clears in one round; and it rests after those that do not, so records that wait
 * for good cost a small share of the time, however many they are.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "apply/parked.h"
#include "backoff.h"
#include "sweeper.h"
#include "transaction.h"

#define CHUNK_SIZE 500
#define REST_FACTOR 9

typedef struct Sweep
{
	int32 sink_id;
	int64 after; /* the last id tried in this round */
	TimestampTz due_at;
	Backoff backoff; /* between rounds in which nothing lands */

	/* The result of a chunk. */
	int64 reached;
	bool any_landed;
} Sweep;

static List *sweeps;

bool
sweeper_reload(Oid owner)
{
	Rows rows = {0};
	List *old = sweeps;
	MemoryContext outer;
	ListCell *cell;

	if (catalog_exists())
		rows = catalog_query(
			"SELECT id FROM lww.sink s JOIN lww.sink_run r ON r.sink_id = s.id"
			" WHERE owner = $1 AND failure IS NULL"
			" AND EXISTS (SELECT FROM lww.parked_record p WHERE p.sink_id = s.id AND kind = 'waiting')",
			arg_datum(REGROLEOID, owner));
	outer = MemoryContextSwitchTo(TopMemoryContext);
	sweeps = NIL;
	for (uint64 row = 0; row < rows.count; row++)
	{
		Sweep *sweep = palloc(sizeof(Sweep));

		*sweep = (Sweep){rows_int4(rows, row, "id")};
		foreach (cell, old)
			if (((Sweep *) lfirst(cell))->sink_id == sweep->sink_id)
				*sweep = *(Sweep *) lfirst(cell);
		sweeps = lappend(sweeps, sweep);
	}
	list_free_deep(old);
	MemoryContextSwitchTo(outer);
	return sweeps != NIL;
}

static void
retry_chunk(void *arg)
{
	Sweep *sweep = arg;
	Sink *sink = catalog_exists() ? sink_by_id(sweep->sink_id, ShareLock) : NULL;
	Tally tally = {0};
	SinkPlan *plan;

	if (sink == NULL || sink->paused || sink->failure != NULL)
		return;
	plan = plan_open(sink, RowExclusiveLock);
	check_constraints_at_once();
	sweep->reached = parked_retry_some(plan, &(Retry){ALL_PARKED, .only_waiting = true},
									   sweep->after, CHUNK_SIZE, &tally);
	plan_close(plan);

	/* Those that stay were counted when they were first parked. */
	tally.counts[OUTCOME_PARKED] = 0;
	sweep->any_landed = tally_total(&tally) > 0;
	if (sweep->any_landed)
		tally_store(sink, 0, &tally);
}

/* An error is for the sink's feed to report; here it only ends the round. */
static void
advance(Sweep *sweep)
{
	TimestampTz began = GetCurrentTimestamp();
	TimestampTz now;

	sweep->reached = 0;
	sweep->any_landed = false;
	if (try_in_transaction(retry_chunk, sweep) != NULL)
		sweep->reached = sweep->any_landed = false;
	sweep->after = sweep->reached;

	now = GetCurrentTimestamp();
	sweep->due_at = sweep->any_landed ? now : now + (now - began) * REST_FACTOR;
	if (sweep->any_landed)
		backoff_reset(&sweep->backoff);
	else if (sweep->after == 0)
	{
		backoff_fail(&sweep->backoff);
		sweep->due_at = Max(sweep->due_at, sweep->backoff.until);
	}
}

TimestampTz
sweeper_work(void)
{
	TimestampTz next = DT_NOEND;
	ListCell *cell;

	foreach (cell, sweeps)
	{
		Sweep *sweep = lfirst(cell);

		if (GetCurrentTimestamp() >= sweep->due_at)
			advance(sweep);
		next = Min(next, sweep->due_at);
	}
	return next;
}
