/*
 * restart.c
 *		Notices when a source's positions seem to have started again, for lww.status to say so.
 *
 * After a failover or a fresh snapshot, new changes come with low positions and lose to old
 * rows.  Records that are merely late lose too, but they are also old.  So we count those that
 * lose although they were made after all that had been seen when the highest position came.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pipeline/restart.h"

/* As many as make lww.status show its hint. */
#define ENOUGH_SUSPECTS 3

/* A row of lww.sink_source. */
typedef struct Watch
{
	const Row *highest;
	TimestampTz highest_at; /* "seen_at" as it was when that came */
	TimestampTz seen_at;    /* the latest time at the source of any record */
	int64 suspects;
} Watch;

/* The hint in lww.status goes once the positions catch up, but the dropped records stay dropped. */
static void
log_suspicion(const Sink *sink, const Watch *watch)
{
	ereport(LOG,
			errmsg("the positions of the source of sink \"%s\" seem to have restarted", sink->name),
			errhint("After a failover or a fresh snapshot, run SELECT lww.new_epoch(%s, '%s');",
					quote_literal_cstr(sink->name),
					timestamptz_to_str(TimestampTzPlusMilliseconds(watch->highest_at, 1))));
}

static void
observe(const SinkPlan *plan, Watch *watch, const Edit *edit)
{
	watch->seen_at = Max(watch->seen_at, edit->source_time);
	if (watch->highest == NULL || version_compare(plan->layout, &edit->row, watch->highest) > 0)
	{
		/* An old record from a partition that lags clears no suspicion. */
		if (watch->suspects > 0 && edit->source_time < watch->seen_at &&
			edit->source_time <= watch->highest_at)
			watch->highest = &edit->row;
		else
			*watch = (Watch){&edit->row, watch->seen_at, watch->seen_at};
	}
	else if (edit->source_time > watch->highest_at &&
			 (edit->outcome == OUTCOME_STALE || edit->outcome == OUTCOME_TOMBSTONED))
	{
		if (++watch->suspects == ENOUGH_SUSPECTS)
			log_suspicion(plan->sink, watch);
	}
}

/* It is only a hint, so if another transaction has the row we do not wait for it. */
void
restart_watch(const SinkPlan *plan, const BatchItem *items, int count)
{
	const Layout *layout = plan->layout;
	Row *highest = row_create(layout);
	int column;
	Watch watch;
	QueryRows rows;

	if (!mapping_versions_by_position(plan->mapping))
		return;
	rows = catalog_query("SELECT * FROM lww.sink_source WHERE sink_id = $1 FOR UPDATE SKIP LOCKED",
						 arg_int4(plan->sink->id));
	if (rows.count == 0)
		return;
	column = layout->versions[0].column;
	row_set(highest, column, rows_datum(rows, 0, "highest"));
	watch = (Watch){highest->nulls[column] ? NULL : highest, rows_int8(rows, 0, "highest_at"),
					rows_int8(rows, 0, "seen_at"), rows_int8(rows, 0, "suspects")};

	for (const BatchItem *item = items; item < items + count; item++)
		for_each_edit (edit, item->edits)
			if (edit->source_time != DT_NOBEGIN)
				observe(plan, &watch, edit);
	if (watch.highest != NULL)
		catalog_query(
			"UPDATE lww.sink_source SET (highest, highest_at, seen_at, suspects) = ($2, $3, $4, $5)"
			" WHERE sink_id = $1 AND (highest, highest_at, seen_at, suspects) IS DISTINCT FROM ($2, $3, $4, $5)",
			arg_int4(plan->sink->id), arg_datum(INT8ARRAYOID, watch.highest->values[column]),
			arg_datum(TIMESTAMPTZOID, TimestampTzGetDatum(watch.highest_at)),
			arg_datum(TIMESTAMPTZOID, TimestampTzGetDatum(watch.seen_at)),
			arg_int8(watch.suspects));
}
