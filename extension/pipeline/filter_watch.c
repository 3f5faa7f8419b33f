/*
 * filter_watch.c
 *		Stops a sink whose only_when tests a path that no record has.
 *
 * Such a sink skips everything, and no single record shows it.  So for each test the records that
 * lack its path are counted, in lww.sink_source, until one has it.  That clears the test for good.
 *
 * While a test is not cleared no record has passed, so it is safe in any mode to read them all
 * again.  The offsets at which counting began are kept for that.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "pipeline/filter_watch.h"

/* So many records without a path, and none with it, are taken for a mistake. */
#define MANY_RECORDS 1000

/* In place of a count. */
#define CLEARED (-1)

static bool
has_news(const Selection *selection)
{
	for (int test = 0; test < selection->ntests; test++)
		if (selection->counts[test].present + selection->counts[test].absent > 0 ||
			selection->counts[test].near_match != NULL)
			return true;
	return false;
}

/* The stored counts hold only for the only_when that they were made under. */
static int64 *
load_counts(QueryRows rows, const Selection *selection)
{
	int64 *counts = palloc0(selection->ntests * sizeof(int64));
	NullableDatum stored = rows_datum(rows, 0, "counts");
	ArrayType *array = stored.isnull ? NULL : DatumGetArrayTypeP(stored.value);

	if (array != NULL && ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) == selection->ntests)
		memcpy(counts, ARR_DATA_PTR(array), selection->ntests * sizeof(int64));
	return counts;
}

/* A worker moves its offsets after it has written the batch, so these are from before it. */
static void
store_counts(const Job *job, const int64 *counts, int ntests)
{
	Datum *elements = palloc(ntests * sizeof(Datum));

	for (int test = 0; test < ntests; test++)
		elements[test] = Int64GetDatum(counts[test]);
	catalog_query(
		"UPDATE lww.sink_source SET only_when = $2, absent_counts = $3, skipped_from ="
		" (SELECT coalesce(jsonb_object_agg(topic || '/' || partition, next_offset), '{}')"
		"  FROM lww.sink_offset WHERE sink_id = $1 AND worker = 0 AND $4)"
		" || coalesce(CASE only_when WHEN $2 THEN skipped_from END, '{}') WHERE sink_id = $1",
		arg_int4(job->plan->sink->id), arg_text(job->plan->sink->only_when),
		arg_array(INT8OID, elements, ntests), arg_datum(BOOLOID, BoolGetDatum(job->shares_keys)));
}

pg_noreturn static void
report_absent(const Job *job, const Selection *selection, int test, int64 count)
{
	const Test *tested = list_nth(selection->only_when->tests, test);

	ereport(
		ERROR, errcode(ERRCODE_SINK_DOES_NOT_FIT),
		errmsg("%s", selection_describe_absence(selection, test)),
		errdetail("No record has had that path%s. %s",
				  count > 0 ? psprintf(", and " INT64_FORMAT " have lacked it", count) : "",
				  job->shares_keys ? "The sink will read those that it has skipped again."
								   : "Any that earlier calls have skipped must be applied again."),
		errhint(
			"Correct only_when with lww.alter_sink, and call lww.resume. If the field is just rare, put %s IS NOT NULL AND before its test.",
			field_path(tested->field)));
}

/*
 * Every worker sees every record, so the first counts for all.  If another transaction has the row,
 * it is counting too, and we do not wait for it.
 */
void
filter_watch(const Batch *batch)
{
	const Job *job = batch->job;
	Selection *selection = mapping_selection(job->plan->mapping);
	bool is_cleared = true;
	QueryRows rows;
	int64 *counts;

	if (selection->is_cleared || job->worker != 0 || batch->count == 0 ||
		batch->items[0].record == NULL || !has_news(selection))
		return;
	rows = catalog_query("SELECT CASE only_when WHEN $2 THEN absent_counts END AS counts"
						 " FROM lww.sink_source WHERE sink_id = $1 FOR UPDATE SKIP LOCKED",
						 arg_int4(job->plan->sink->id), arg_text(job->plan->sink->only_when));
	if (rows.count == 0)
		return;
	counts = load_counts(rows, selection);
	for (int test = 0; test < selection->ntests; test++)
	{
		const PathCount *now = &selection->counts[test];

		if (now->present > 0 || !selection_watches_path(selection, test))
			counts[test] = CLEARED;
		if (counts[test] == CLEARED)
			continue;
		is_cleared = false;
		counts[test] += now->absent;
		if (counts[test] >= MANY_RECORDS || now->near_match != NULL)
			report_absent(job, selection, test, counts[test]);
	}
	store_counts(job, counts, selection->ntests);
	selection->is_cleared = is_cleared;
}

/* All workers are brought level with the first when the sink is resumed. */
void
filter_watch_rewind(const Sink *sink)
{
	catalog_query(
		"UPDATE lww.sink_offset o SET read_until = greatest(read_until, next_offset),"
		" next_offset = least(next_offset, (s.skipped_from -> (topic || '/' || partition))::bigint)"
		" FROM lww.sink_source s WHERE s.sink_id = $1 AND o.sink_id = $1 AND worker = 0"
		" AND s.only_when = $2 AND 0 <= ANY (s.absent_counts)",
		arg_int4(sink->id), arg_text(sink->only_when));
}

void
filter_watch_forget_offsets(const Sink *sink)
{
	catalog_query("UPDATE lww.sink_source SET skipped_from = NULL WHERE sink_id = $1",
				  arg_int4(sink->id));
}
