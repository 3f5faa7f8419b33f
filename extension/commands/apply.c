/*
 * apply.c
 *		lww.apply and lww.apply_batch: records that the caller brings.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "catalog/stored_record.h"
#include "compat.h"
#include "pipeline/pipeline.h"
#include "store/buckets.h"

PG_FUNCTION_INFO_V1(lww_apply);
PG_FUNCTION_INFO_V1(lww_apply_batch);

/* A value or a key that is given as text or jsonb is its UTF-8 bytes. */
static NullableDatum
as_bytea(NullableDatum datum, Oid type)
{
	char *string;

	if (datum.isnull || type == BYTEAOID)
		return datum;
	string = type == JSONBOID ? JsonbToCString(NULL, &DatumGetJsonbP(datum.value)->root, 0)
							  : TextDatumGetCString(datum.value);
	datum.value = PointerGetDatum(bytes_to_bytea(bytes_from_server(string, strlen(string))));
	return datum;
}

/* After the sink's name, its arguments are the attributes of lww.record. */
Datum
lww_apply(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = plan_open(sink_from_call(fcinfo, ShareLock), RowExclusiveLock);
	NullableDatum attributes[RECORD_NATTS];
	Record record;
	Outcome outcome;

	memcpy(attributes, &fcinfo->args[1], sizeof(attributes));
	for (int i = RECORD_VALUE; i <= RECORD_KEY; i++)
		attributes[i] = as_bytea(attributes[i], get_fn_expr_argtype(fcinfo->flinfo, i + 1));
	record = record_from_datums(attributes);
	outcome = item_outcome(pipeline_apply(&(Job){plan, .raises_if_bad = true}, &record, 1));
	plan_close(plan);
	PG_RETURN_TEXT_P(cstring_to_text(outcome_names[outcome]));
}

/* Takes as many of the elements as make a batch. */
static int
read_batch(const Datum *elements, int available, Record *records)
{
	size_t bytes = 0;
	int count = 0;

	for (; count < Min(available, BATCH_MAX_RECORDS) && bytes < BATCH_MAX_BYTES; count++)
	{
		records[count] = record_from_composite(elements[count]);
		bytes += record_size(&records[count]);
	}
	return count;
}

Datum
lww_apply_batch(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = plan_open(sink_from_call(fcinfo, ShareLock), RowExclusiveLock);
	ArrayType *array = PG_ARGISNULL(1) ? NULL : PG_GETARG_ARRAYTYPE_P(1);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww batch", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer;
	Job job = {plan, .streak = plan_streak(plan)};
	Datum *elements = NULL;
	Record *records;
	int total = 0;

	if (array != NULL && array_contains_nulls(array))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("records must not hold a null"),
				errhint("A delete is a record whose value is null."));
	if (array != NULL)
		deconstruct_array(array, ARR_ELEMTYPE(array), -1, false, TYPALIGN_DOUBLE, &elements, NULL,
						  &total);
	records = palloc(Min(total, BATCH_MAX_RECORDS) * sizeof(Record));

	outer = MemoryContextSwitchTo(context);
	for (int first = 0, count; first < total; first += count)
	{
		count = read_batch(elements + first, total - first, records);

		/* A later batch might want a lower bucket, and break the lock order. */
		if (first == 0 && count < total)
			buckets_lock(plan->layout, ALL_BUCKETS);
		pipeline_apply(&job, records, count);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	plan_close(plan);
	return counts_return(fcinfo, &job.counts);
}
