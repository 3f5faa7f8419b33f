/*
 * parked.c
 *		Records that could not be applied, kept whole until someone retries or discards them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "apply/lost_delete.h"
#include "apply/parked.h"
#include "apply/restart.h"
#include "apply/sequence.h"
#include "apply/stored_record.h"
#include "merge/buckets.h"
#include "merge/rule.h"

static const char *const kind_names[] = {
	[FAULT_BAD] = "bad", [FAULT_WAITING] = "waiting", [FAULT_TOO_LATE] = "too_late"};

void
parked_add(const Sink *sink, const Record *record, const Fault *fault)
{
	Arg args[RECORD_NATTS + 6];

	if (fault->kind == FAULT_WAITING)
		sink_call_worker(sink);
	record_to_args(record, args);
	args[RECORD_NATTS] = arg_int4(sink->id);
	args[RECORD_NATTS + 1] = arg_text(kind_names[fault->kind]);
	args[RECORD_NATTS + 2] = arg_text(unpack_sql_state(fault->sqlstate));
	args[RECORD_NATTS + 3] = arg_text(fault->reason);
	/* That several workers come upon it is one attempt. */
	args[RECORD_NATTS + 4] = arg_datum(BOOLOID, sink->workers > 1);
	/* In a log, only an event id or an offset can tell that two equal records are one. */
	args[RECORD_NATTS + 5] = arg_datum(BOOLOID, sink->target.key_columns == NIL);

	/* The place alone would not do: a topic that is made again uses its offsets again. */
	catalog_run(
		"INSERT INTO lww.parked_record AS p (" RECORD_COLUMNS
		", sink_id, kind, sqlstate, reason, digest)"
		" VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, sha256(convert_to(ROW("
		"  encode(sha256($1), 'hex'), encode(sha256($2), 'hex'), $3, $4, $5, $6,"
		"  extract(epoch FROM $7))::text"
		"  || CASE WHEN $13 AND $6 IS NULL THEN gen_random_uuid()::text ELSE '' END, 'UTF8')))"
		" ON CONFLICT (sink_id, digest) DO UPDATE"
		" SET kind = $9, sqlstate = $10, reason = $11, attempts = p.attempts + (p.reason <> $11 OR NOT $12)::int",
		args, lengthof(args));
}

static void
check_limit(const Sink *sink)
{
	Rows rows =
		catalog_query("SELECT reason FROM lww.parked_record WHERE sink_id = $1 AND kind = 'bad'"
					  " ORDER BY id OFFSET $2 LIMIT 1",
					  arg_int4(sink->id), arg_int8(sink->max_parked));

	if (rows.count > 0)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("sink \"%s\" has more bad records than max_parked allows (" INT64_FORMAT ")",
					   sink->name, sink->max_parked),
				errdetail("The first one too many: %s", rows_text(rows, 0, "reason")),
				errhint("Retry or discard those in lww.parked, or raise max_parked."));
}

/*
 * Half of a key update may be just what another has been waiting for, and that one for the next.
 * Of those that land, "just_parked" were counted as parked in this very call.
 */
static void
follow_key_updates(SinkPlan *plan, int64 just_parked, Counts *counts)
{
	int64 landed;

	do
	{
		Counts round = {0};

		parked_retry(
			plan,
			&(Retry){ALL_PARKED, .only_waiting = true, .only_sqlstate = ERRCODE_NO_DATA_FOUND},
			&round);
		round.of[OUTCOME_PARKED] = 0;
		landed = counts_total(&round);
		counts_add(counts, &round);
		counts->of[OUTCOME_PARKED] -= Min(landed, just_parked);
		just_parked -= Min(landed, just_parked);
	} while (landed > 0);
}

Verdict *
apply_or_park(SinkPlan *plan, const Record *records, int count, int options, Counts *counts)
{
	Verdict *verdicts;
	bool any_bad;
	bool any_key_update = false;
	int64 awaiting = 0;

	if (plan->sink->stop_on_error)
		options |= BATCH_RAISE;
	verdicts = batch_apply(plan, records, count, options, counts);
	lost_deletes_blame(plan, records, verdicts, count, options, counts);
	any_bad = sequence_settle(plan, records, verdicts, count, options, counts);

	for (int i = 0; i < count; i++)
	{
		const Change *change = verdicts[i].change;

		any_key_update |= change != NULL && verdicts[i].fault == NULL &&
						  (change->moves_row || change->old_key != NULL);
		if (verdicts[i].fault == NULL)
			continue;
		awaiting += verdicts[i].fault->sqlstate == ERRCODE_NO_DATA_FOUND;
		parked_add(plan->sink, &records[i], verdicts[i].fault);
		any_bad |= verdicts[i].fault->kind == FAULT_BAD;
	}
	if (any_bad)
		check_limit(plan->sink);
	restart_watch(plan, verdicts, count);
	if (any_key_update)
		follow_key_updates(plan, awaiting, counts);
	return verdicts;
}

/* The next batch after an id.  Each kind is read in index order, so a call costs only its size. */
static Rows
load_batch(const Sink *sink, const Retry *retry, int64 after, int limit)
{
	List *kinds = NIL;

	for (FaultKind kind = 0; kind < lengthof(kind_names); kind++)
		if (kind == FAULT_WAITING || !retry->only_waiting)
			kinds = lappend(kinds, (char *) kind_names[kind]);
	return catalog_query(
		"SELECT * FROM lww.parked_record WHERE id = ANY (ARRAY("
		" SELECT id FROM (SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS bytes_before"
		"  FROM unnest($6) wanted, LATERAL ("
		"   SELECT id, coalesce(octet_length(value), 0) + coalesce(octet_length(key), 0) AS bytes"
		"   FROM lww.parked_record WHERE sink_id = $1 AND kind = wanted AND id > $2 AND ($8 = 0 OR id <= $8)"
		"   AND ($3 IS NULL OR id = ANY ($3)) AND sqlstate = coalesce($7, sqlstate)"
		"   ORDER BY id LIMIT $4) candidates) sized"
		" WHERE bytes_before < $5 ORDER BY id LIMIT $4)) ORDER BY id FOR UPDATE",
		arg_int4(sink->id), arg_int8(after), retry->ids, arg_int8(limit), arg_int8(BATCH_MAX_BYTES),
		arg_strings(kinds),
		arg_text(retry->only_sqlstate ? unpack_sql_state(retry->only_sqlstate) : NULL),
		arg_int8(retry->last_id));
}

/* If the function returns null, the record is tried as it is. */
static Record
rewrite_record(FmgrInfo *rewrite, Record record)
{
	LOCAL_FCINFO(call, 1);
	Datum result;

	InitFunctionCallInfoData(*call, rewrite, 1, InvalidOid, NULL, NULL);
	call->args[0] = (NullableDatum){record_to_composite(&record), false};
	result = FunctionCallInvoke(call);
	return call->isnull ? record : record_from_composite(datumCopy(result, false, -1));
}

/* What stays parked keeps its own bytes, not the rewritten ones. */
static void
retry_batch(SinkPlan *plan, const Retry *retry, Rows rows, Counts *counts)
{
	Record *records = palloc(rows.count * sizeof(Record));
	Datum *resolved = palloc(rows.count * sizeof(Datum));
	int nresolved = 0;
	Verdict *verdicts;

	for (uint64 row = 0; row < rows.count; row++)
	{
		records[row] = record_from_row(rows, row);
		if (retry->rewrite != NULL)
			records[row] = rewrite_record(retry->rewrite, records[row]);

		/* Debezium's null is parked for no other reason, and stays while its key has a row. */
		records[row].follows_gap = true;
	}

	verdicts = batch_apply(plan, records, rows.count, retry->options, counts);
	sequence_settle(plan, records, verdicts, rows.count, retry->options, counts);
	lost_deletes_blame(plan, records, verdicts, rows.count, retry->options, counts);
	for (uint64 row = 0; row < rows.count; row++)
	{
		const Fault *fault = verdicts[row].fault;
		Arg id = arg_int8(rows_int8(rows, row, "id"));

		if (fault == NULL)
		{
			resolved[nresolved++] = id.datum.value;
			continue;
		}
		if (fault->kind == FAULT_WAITING)
			sink_call_worker(plan->sink);
		catalog_query("UPDATE lww.parked_record SET kind = $2, sqlstate = $3, reason = $4,"
					  " attempts = attempts + 1 WHERE id = $1",
					  id, arg_text(kind_names[fault->kind]),
					  arg_text(unpack_sql_state(fault->sqlstate)), arg_text(fault->reason));
	}
	parked_discard(plan->sink, arg_array(INT8OID, resolved, nresolved));
}

int64
parked_retry_some(SinkPlan *plan, const Retry *retry, int64 after, int limit, Counts *counts)
{
	Rows rows;

	/* Before any parked row is locked, which is the order in which a writer takes them. */
	buckets_lock(plan->layout, ALL_BUCKETS);
	rows = load_batch(plan->sink, retry, after, limit);
	if (rows.count == 0)
		return 0;
	retry_batch(plan, retry, rows, counts);
	return rows_int8(rows, rows.count - 1, "id");
}

void
parked_retry(SinkPlan *plan, const Retry *retry, Counts *counts)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww retry", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	int64 after = 0;

	while ((after = parked_retry_some(plan, retry, after, BATCH_MAX_RECORDS, counts)) != 0)
		MemoryContextReset(context);
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
}

uint64
parked_discard(const Sink *sink, Arg ids)
{
	return catalog_query("DELETE FROM lww.parked_record WHERE sink_id = $1 AND id = ANY ($2)",
						 arg_int4(sink->id), ids)
		.count;
}

typedef struct KeyTest
{
	SinkPlan *plan;
	Record record;
	const Change *key;
	bool matches;
} KeyTest;

static void
test_key(void *arg)
{
	KeyTest *test = arg;

	test->matches = key_compare(test->plan->layout, mapping_key(test->plan->mapping, &test->record),
								test->key) == 0;
}

/* If the value is beyond reading, the record's own key may still tell. */
static bool
has_key(SinkPlan *plan, Record record, const Change *key)
{
	KeyTest test = {plan, record, key};

	while (!try_reading(test_key, &test) && test.record.value.data != NULL)
		test.record.value = (Bytes){0};
	return test.matches;
}

bool
parked_forget(SinkPlan *plan, const Change *key)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww forget", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	int level = guc_pin_conversion();
	bool found = false;
	int64 id = 0;

	for (Rows rows;
		 (rows = load_batch(plan->sink, &(Retry){ALL_PARKED}, id, BATCH_MAX_RECORDS)).count > 0;
		 MemoryContextReset(context))
	{
		for (uint64 row = 0; row < rows.count; row++)
		{
			id = rows_int8(rows, row, "id");
			if (has_key(plan, record_from_row(rows, row), key))
				found |= parked_discard(plan->sink,
										arg_array(INT8OID, &(Datum){Int64GetDatum(id)}, 1)) > 0;
		}
	}
	guc_restore(level);
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	return found;
}
