/*
 * functions.c
 *		The SQL functions that apply records: apply, apply_batch, retry, discard and skip_gap.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "apply/keys.h"
#include "apply/parked.h"
#include "apply/sequence.h"
#include "catalog/call.h"
#include "compat.h"
#include "merge/buckets.h"

PG_FUNCTION_INFO_V1(lww_apply);
PG_FUNCTION_INFO_V1(lww_apply_batch);
PG_FUNCTION_INFO_V1(lww_retry);
PG_FUNCTION_INFO_V1(lww_discard);
PG_FUNCTION_INFO_V1(lww_skip_gap);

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
	Counts counts = {0};
	Record record;
	Outcome outcome;

	memcpy(attributes, &fcinfo->args[1], sizeof(attributes));
	for (int i = RECORD_VALUE; i <= RECORD_KEY; i++)
		attributes[i] = as_bytea(attributes[i], get_fn_expr_argtype(fcinfo->flinfo, i + 1));
	record = record_from_datums(attributes);
	outcome = apply_or_park(plan, &record, 1, BATCH_RAISE, &counts)->outcome;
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
	Counts counts = {0};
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
		Counts own = {0};

		count = read_batch(elements + first, total - first, records);

		/* A later batch might want a lower bucket, and break the lock order. */
		if (first == 0 && count < total)
			buckets_lock(plan->layout, ALL_BUCKETS);
		apply_or_park(plan, records, count, bet_is_on(&plan->bet) ? BATCH_EXPECT_NEW : 0, &own);
		bet_settle(&plan->bet, &own);
		counts_add(&counts, &own);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	plan_close(plan);
	return counts_return(fcinfo, &counts);
}

static FmgrInfo *
find_rewrite(NullableDatum argument)
{
	Oid function = DatumGetObjectId(argument.value);
	Oid record_type = get_rel_type_id(catalog_relid("record"));
	FmgrInfo *rewrite = palloc(sizeof(FmgrInfo));
	Oid *types;
	int nargs;

	if (argument.isnull)
		return NULL;
	if (get_func_name(function) == NULL ||
		get_func_signature(function, &types, &nargs) != record_type || nargs != 1 ||
		types[0] != record_type || get_func_retset(function) ||
		get_func_prokind(function) != PROKIND_FUNCTION)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("rewrite must be a function that takes an lww.record and returns one"));
	if (object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, get_func_name(function));
	fmgr_info(function, rewrite);
	return rewrite;
}

Datum
lww_retry(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_from_call(fcinfo, ShareLock);
	Retry retry = {
		.ids = call_argument(fcinfo, "ids"),
		.options = DatumGetBool(call_required(fcinfo, "force")) ? BATCH_IGNORE_HORIZON : 0,
		.rewrite = find_rewrite(call_argument(fcinfo, "rewrite").datum),

		/* A sequence may park more as it goes on, which the caller has not seen. */
		.last_id =
			rows_int8(catalog_run("SELECT max(id) FROM lww.parked_record", NULL, 0), 0, "max"),
	};
	SinkPlan *plan = plan_open(sink, RowExclusiveLock);
	Counts counts = {0};

	parked_retry(plan, &retry, &counts);
	plan_close(plan);
	return counts_return(fcinfo, &counts);
}

Datum
lww_discard(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_from_call(fcinfo, ShareLock);
	Arg ids = call_argument(fcinfo, "ids");

	if (ids.datum.isnull)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("ids must not be null"),
				errhint("To discard all, pass ARRAY(SELECT id FROM lww.parked WHERE sink = %s).",
						quote_literal_cstr(sink->name)));
	if (sink->mode == MODE_SEQUENCE)
	{
		SinkPlan *plan = plan_open(sink, RowExclusiveLock);

		sequence_skip_parked(plan, ids);
		plan_close(plan);
	}
	PG_RETURN_INT64(parked_discard(sink, ids));
}

Datum
lww_skip_gap(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = plan_open(sink_from_call(fcinfo, ShareLock), RowExclusiveLock);
	Counts counts = {0};

	buckets_lock(plan->layout, ALL_BUCKETS);
	if (plan->sink->mode != MODE_SEQUENCE ||
		!sequence_skip_gap(
			plan, key_from_jsonb(plan->layout, DatumGetJsonbP(call_required(fcinfo, "key"))),
			&counts))
		ereport(ERROR, errcode(ERRCODE_NO_DATA_FOUND),
				errmsg("sink \"%s\" has no gap for that key", plan->sink->name),
				errhint("lww.gaps lists those that have one."));
	plan_close(plan);
	return counts_return(fcinfo, &counts);
}
