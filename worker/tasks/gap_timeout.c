/*
 * gap_timeout.c
 *		The timed task that does what on_gap says about gaps that have lasted for gap_timeout.
 *
 * A gap may be old only because the sink is behind, or was stopped.  So when one is overdue we make
 * a request of the workers, and act only once they have read all that was in the topics then.
 */
#include "postgres.h"

#include "map/row_json.h"
#include "pipeline/pipeline.h"
#include "rule/rule.h"
#include "rule/sequence/gaps.h"
#include "runtime/health.h"
#include "runtime/slots.h"
#include "runtime/transaction.h"
#include "store/buckets.h"
#include "tasks/task_kind.h"

#define LOOK_INTERVAL_MS 1000
#define CATCH_UP_INTERVAL_MS 100
#define KEYS_AT_ONCE 200

typedef struct Watch
{
	TimestampTz overdue_at; /* when the request was made; 0 if there is none */
	uint64 request;
} Watch;

/* Returns whether there may be more. */
static bool
skip_gaps(SinkPlan *plan, List *gaps)
{
	bool any_skipped = false;
	Job job = {plan};
	ListCell *cell;

	check_constraints_at_once();
	foreach (cell, gaps)
	{
		Backlog *behind_gap =
			plan->rule->skip_gap(plan, key_from_jsonb(plan->layout, ((Gap *) lfirst(cell))->key));

		any_skipped |= behind_gap != NULL;
		pipeline_drain(&job, behind_gap);
	}
	counts_store(plan->sink, 0, &job.counts);
	return any_skipped;
}

static void
stop_at_gap(const Sink *sink, const Gap *gap)
{
	sink_set_failed(
		sink,
		psprintf(
			"the sequence of key %s has had a gap after " INT64_FORMAT
			" for longer than gap_timeout. See lww.gaps. Supply what is missing or call lww.skip_gap, and resume the sink.",
			JsonbToCString(NULL, &gap->key->root, 0), gap->last_number));
	ereport(WARNING, errmsg("sink \"%s\" has stopped at a gap", sink->name),
			errhint("The cause is in lww.status."));
}

/* Returns whether there may be more to do. */
static bool
act_on_overdue(const Sink *sink, TimestampTz at)
{
	SinkPlan *plan = plan_open(sink, RowExclusiveLock);
	bool any_skipped;
	List *gaps;

	buckets_lock(plan->layout, ALL_BUCKETS);
	gaps = gaps_overdue(plan, at, KEYS_AT_ONCE);
	any_skipped = sink->on_gap == GAP_SKIP && skip_gaps(plan, gaps);
	plan_close(plan);
	if (sink->on_gap == GAP_STOP && gaps != NIL)
		stop_at_gap(sink, linitial(gaps));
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
		if (!gaps_any_overdue(sink, now))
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
