/*
 * gap_timeout.c
 *		The timed task that does what on_gap says about gaps that have lasted for gap_timeout.
 *
 * A gap may be old only because the sink is behind, or was stopped.  So when one is overdue we
 * make a request of the workers (see slots.h), and act only once they have read all that was in
 * the topics then.  A record that has come, and is parked until some other row does, is not
 * missing: retry_waiting.c will land it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "apply/keys.h"
#include "apply/sequence.h"
#include "merge/buckets.h"
#include "runtime/health.h"
#include "runtime/slots.h"
#include "runtime/transaction.h"
#include "tasks/task_kind.h"

#define LOOK_INTERVAL_MS 1000
#define CATCH_UP_INTERVAL_MS 100
#define KEYS_AT_ONCE 200

typedef struct Watch
{
	TimestampTz overdue_at; /* when the request was made; 0 if there is none */
	uint64 request;
} Watch;

static Rows
find_overdue(const Sink *sink, TimestampTz at, Arg except, int limit)
{
	return catalog_query(
		"SELECT key, key::text AS key_text, position FROM lww.queue WHERE sink_id = $1 AND id IN ("
		" SELECT queue_id FROM lww.queued_record WHERE sink_id = $1"
		" AND queued_at <= $2 - (SELECT gap_timeout FROM lww.sink WHERE id = $1))"
		" AND id NOT IN (SELECT unnest($4)) LIMIT $3",
		arg_int4(sink->id), arg_datum(TIMESTAMPTZOID, TimestampTzGetDatum(at)), arg_int8(limit),
		except);
}

/* Returns whether there may be more. */
static bool
skip_gaps(SinkPlan *plan, Rows rows)
{
	bool any_skipped = false;
	Counts counts = {0};

	check_constraints_at_once();
	for (uint64 row = 0; row < rows.count; row++)
		any_skipped |= sequence_skip_gap(
			plan, key_from_jsonb(plan->layout, DatumGetJsonbP(rows_datum(rows, row, "key").value)),
			&counts);
	counts_store(plan->sink, 0, &counts);
	return any_skipped;
}

static void
stop_at_gap(const Sink *sink, Rows rows)
{
	sink_set_failed(
		sink,
		psprintf(
			"the sequence of key %s has had a gap after " INT64_FORMAT
			" for longer than gap_timeout. See lww.gaps. Supply what is missing or call lww.skip_gap, and resume the sink.",
			rows_text(rows, 0, "key_text"), rows_int8(rows, 0, "position")));
	ereport(WARNING, errmsg("sink \"%s\" has stopped at a gap", sink->name),
			errhint("The cause is in lww.status."));
}

/* Returns whether there may be more to do. */
static bool
act_on_overdue(const Sink *sink, TimestampTz at)
{
	SinkPlan *plan = plan_open(sink, RowExclusiveLock);
	bool any_skipped;
	Rows rows;

	buckets_lock(plan->layout, ALL_BUCKETS);
	rows = find_overdue(sink, at, sequence_waiting_queues(plan), KEYS_AT_ONCE);
	any_skipped = sink->on_gap == GAP_SKIP && skip_gaps(plan, rows);
	plan_close(plan);
	if (sink->on_gap == GAP_STOP && rows.count > 0)
		stop_at_gap(sink, rows);
	return any_skipped;
}

static TimestampTz
look(const Sink *sink, void *arg)
{
	Watch *watch = arg;
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz next = TimestampTzPlusMilliseconds(now, LOOK_INTERVAL_MS);
	Health health;

	if (watch->overdue_at == 0)
	{
		if (find_overdue(sink, now, arg_array(INT8OID, NULL, 0), 1).count == 0)
			return next;
		watch->overdue_at = now;
		watch->request = sink->topics != NIL ? slot_request(sink->owner) : 0;
	}
	read_health(sink, &health);
	if (health.activity.caught_up < watch->request)
		return TimestampTzPlusMilliseconds(now, CATCH_UP_INTERVAL_MS);
	if (act_on_overdue(sink, watch->overdue_at))
		return now;

	/* With many waiting records this is slow, and it holds every bucket, so we rest after it. */
	watch->overdue_at = 0;
	return Max(next, now + (GetCurrentTimestamp() - now) * TASK_REST_FACTOR);
}

const TaskKind gap_timeout_task = {
	"on_gap <> 'wait' AND EXISTS (SELECT FROM lww.queued_record q WHERE q.sink_id = s.id)",
	sizeof(Watch),
	look,
};
