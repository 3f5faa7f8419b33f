/*
 * counts.c
 *		How many records came to each outcome, and how long that took.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "pipeline/counts.h"

const char *const outcome_names[OUTCOME_COUNT] = {
	[OUTCOME_INSERTED] = "inserted", [OUTCOME_UPDATED] = "updated",
	[OUTCOME_DELETED] = "deleted",   [OUTCOME_TRUNCATED] = "truncated",
	[OUTCOME_BUFFERED] = "buffered", [OUTCOME_TOMBSTONED] = "tombstoned",
	[OUTCOME_STALE] = "stale",       [OUTCOME_DUPLICATE] = "duplicate",
	[OUTCOME_TIE_WON] = "tie_won",   [OUTCOME_TIE_LOST] = "tie_lost",
	[OUTCOME_PARKED] = "parked",     [OUTCOME_SKIPPED] = "skipped",
};

int64
counts_total(const Counts *counts)
{
	int64 total = 0;

	for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
		total += counts->of[outcome];
	return total;
}

void
counts_add(Counts *sum, const Counts *counts)
{
	for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
		sum->of[outcome] += counts->of[outcome];
	sum->fetch_seconds += counts->fetch_seconds;
	sum->decode_seconds += counts->decode_seconds;
	sum->write_seconds += counts->write_seconds;
}

void
counts_store(const Sink *sink, int worker, const Counts *counts)
{
	Arg args[OUTCOME_COUNT + 5] = {
		arg_int4(sink->id),
		arg_datum(FLOAT8OID, Float8GetDatum(counts->fetch_seconds)),
		arg_datum(FLOAT8OID, Float8GetDatum(counts->decode_seconds)),
		arg_datum(FLOAT8OID, Float8GetDatum(counts->write_seconds)),
		arg_int4(worker),
	};
	int nargs = 5;
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfoString(
		&sql, "UPDATE lww.sink_counter SET fetch_seconds = fetch_seconds + $2,"
			  " decode_seconds = decode_seconds + $3, write_seconds = write_seconds + $4");
	for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
	{
		args[nargs++] = arg_int8(counts->of[outcome]);
		appendStringInfo(&sql, ", %s = %s + $%d", outcome_names[outcome], outcome_names[outcome],
						 nargs);
	}
	appendStringInfoString(&sql, " WHERE sink_id = $1 AND worker = $5");
	catalog_run(sql.data, args, nargs);
}

Datum
counts_return(FunctionCallInfo fcinfo, const Counts *counts)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
	{
		Datum values[] = {CStringGetTextDatum(outcome_names[outcome]),
						  Int64GetDatum(counts->of[outcome])};
		bool nulls[] = {false, false};

		if (counts->of[outcome] > 0)
			tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}

char *
counts_describe(const Counts *counts)
{
	StringInfoData words;

	initStringInfo(&words);
	for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
		if (counts->of[outcome] > 0)
			appendStringInfo(&words, "%s" INT64_FORMAT " %s", words.len > 0 ? ", " : "",
							 counts->of[outcome], outcome_names[outcome]);
	return words.len > 0 ? words.data : "nothing";
}
