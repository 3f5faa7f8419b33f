/*
 * parked.c
 *		Records that could not be applied, kept whole until someone retries or discards them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/memutils.h"

#include "apply/parked.h"
#include "merge/buckets.h"

static const char *const kind_names[] = {[FAULT_BAD] = "bad"};

static const struct
{
	const char *name;
	Oid type;
} record_columns[RECORD_NATTS] = {
	{"value", BYTEAOID},
	{"key", BYTEAOID},
	{"headers", JSONBOID},
	{"topic", TEXTOID},
	{"partition", INT4OID},
	{"kafka_offset", INT8OID},
	{"record_time", TIMESTAMPTZOID},
};

void
parked_add(const Sink *sink, const Record *record, const Fault *fault)
{
	NullableDatum attributes[RECORD_NATTS];
	Arg args[RECORD_NATTS + 4];

	record_to_datums(record, attributes);
	for (int i = 0; i < RECORD_NATTS; i++)
		args[i] = (Arg){record_columns[i].type, attributes[i]};
	args[RECORD_NATTS] = arg_int4(sink->id);
	args[RECORD_NATTS + 1] = arg_text(kind_names[fault->kind]);
	args[RECORD_NATTS + 2] = arg_text(unpack_sql_state(fault->sqlstate));
	args[RECORD_NATTS + 3] = arg_text(fault->reason);

	/* The place alone would not do: a topic that is made again uses its offsets again. */
	catalog_run(
		"INSERT INTO lww.parked_record AS p (value, key, headers, topic, partition, kafka_offset,"
		"  record_time, sink_id, kind, sqlstate, reason, digest)"
		" VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, sha256(convert_to(ROW("
		"  encode(sha256($1), 'hex'), encode(sha256($2), 'hex'), $3, $4, $5, $6,"
		"  extract(epoch FROM $7))::text, 'UTF8')))"
		" ON CONFLICT (sink_id, digest) DO UPDATE"
		" SET kind = $9, sqlstate = $10, reason = $11, attempts = p.attempts + 1",
		args, lengthof(args));
}

void
parked_check_limit(const Sink *sink)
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

/* The next batch after an id, within the bounds of any batch. */
static Rows
load_batch(const Sink *sink, Arg ids, int64 after)
{
	return catalog_query(
		"SELECT p.* FROM lww.parked_record p JOIN ("
		"  SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS bytes_before FROM ("
		"   SELECT id, coalesce(octet_length(value), 0) + coalesce(octet_length(key), 0) AS bytes"
		"   FROM lww.parked_record WHERE sink_id = $1 AND id > $2 AND ($3 IS NULL OR id = ANY ($3))"
		"   ORDER BY id LIMIT $4) candidates) sized USING (id)"
		" WHERE bytes_before < $5 ORDER BY id FOR UPDATE OF p",
		arg_int4(sink->id), arg_int8(after), ids, arg_int8(BATCH_MAX_RECORDS),
		arg_int8(BATCH_MAX_BYTES));
}

static void
retry_batch(SinkPlan *plan, Rows rows, Tally *tally)
{
	Record *records = palloc(rows.count * sizeof(Record));
	Datum *resolved = palloc(rows.count * sizeof(Datum));
	int nresolved = 0;
	Verdict *verdicts;

	for (uint64 row = 0; row < rows.count; row++)
	{
		NullableDatum attributes[RECORD_NATTS];

		for (int i = 0; i < RECORD_NATTS; i++)
			attributes[i] = rows_datum(rows, row, record_columns[i].name);
		records[row] = record_from_datums(attributes);
	}

	verdicts = batch_apply(plan, records, rows.count, false, tally);
	for (uint64 row = 0; row < rows.count; row++)
	{
		const Fault *fault = verdicts[row].fault;
		Arg id = arg_int8(rows_int8(rows, row, "id"));

		if (fault == NULL)
			resolved[nresolved++] = id.datum.value;
		else
			catalog_query("UPDATE lww.parked_record SET kind = $2, sqlstate = $3, reason = $4,"
						  " attempts = attempts + 1 WHERE id = $1",
						  id, arg_text(kind_names[fault->kind]),
						  arg_text(unpack_sql_state(fault->sqlstate)), arg_text(fault->reason));
	}
	parked_discard(plan->sink, arg_array(INT8OID, resolved, nresolved));
}

void
parked_retry(SinkPlan *plan, Arg ids, Tally *tally)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww retry", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	int64 after = 0;
	Rows rows;

	/* Before any parked row is locked, which is the order in which a writer takes them. */
	buckets_lock(plan->layout, ALL_BUCKETS);
	while ((rows = load_batch(plan->sink, ids, after)).count > 0)
	{
		retry_batch(plan, rows, tally);
		after = rows_int8(rows, rows.count - 1, "id");
		MemoryContextReset(context);
	}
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
