/*
 * query.c
 *		Runs SQL on the extension's own tables.
 */
#include "postgres.h"

#include "access/heaptoast.h"
#include "catalog/namespace.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "catalog/query.h"
#include "catalog/role.h"
#include "catalog/version.h"

#define MAX_ARGS 32

#define RUN_AT_ACTIVE_SNAPSHOT 0x1
#define RUN_ON_ANY_VERSION 0x2

typedef struct KeptPlan
{
	char *sql;
	SPIPlanPtr plan;
} KeptPlan;

static List *kept_plans;

bool
catalog_exists(void)
{
	/* The lock waits for an update that is under way, so the version is read after it. */
	return OidIsValid(get_extension_oid("lww_sink", true)) &&
		   OidIsValid(RangeVarGetRelid(makeRangeVar("lww", "sink", -1), AccessShareLock, true)) &&
		   version_is_current();
}

Oid
catalog_relid(const char *name)
{
	Oid relid = get_relname_relid(name, get_namespace_oid("lww", false));

	if (!OidIsValid(relid))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation \"lww.%s\" does not exist", name));
	return relid;
}

static RoleSwitch
catalog_enter(void)
{
	RoleSwitch outer = owner_enter(catalog_relid("sink"));

	/* Plans are kept, so one that is made while a table is empty must still serve when it is large.
	 */
	guc_pin("enable_seqscan", "off");
	guc_pin("jit", "off");
	SPI_connect();
	return outer;
}

static void
catalog_leave(RoleSwitch outer)
{
	SPI_finish();
	owner_leave(outer);
}

static SPIPlanPtr
plan_for(const char *sql, Oid *types, int nargs)
{
	MemoryContext outer;
	SPIPlanPtr plan;
	KeptPlan *kept;
	ListCell *cell;

	foreach (cell, kept_plans)
	{
		kept = lfirst(cell);
		if (strcmp(kept->sql, sql) == 0)
			return kept->plan;
	}

	plan = SPI_prepare(sql, nargs, types);
	if (plan == NULL || SPI_keepplan(plan) != 0)
		elog(ERROR, "could not prepare \"%s\"", sql);
	outer = MemoryContextSwitchTo(TopMemoryContext);
	kept = palloc(sizeof(KeptPlan));
	*kept = (KeptPlan){pstrdup(sql), plan};
	kept_plans = lappend(kept_plans, kept);
	MemoryContextSwitchTo(outer);
	return plan;
}

/* Toasted values are fetched now, while a snapshot protects them. */
static QueryRows
copy_result(MemoryContext context)
{
	MemoryContext outer = MemoryContextSwitchTo(context);
	QueryRows rows = {.count = SPI_processed};

	if (SPI_tuptable != NULL)
	{
		rows.desc = CreateTupleDescCopy(SPI_tuptable->tupdesc);
		rows.tuples = palloc(rows.count * sizeof(HeapTuple));
		for (uint64 i = 0; i < rows.count; i++)
		{
			HeapTuple tuple = SPI_tuptable->vals[i];

			rows.tuples[i] = HeapTupleHasExternal(tuple) ? toast_flatten_tuple(tuple, rows.desc)
														 : heap_copytuple(tuple);
		}
	}
	MemoryContextSwitchTo(outer);
	return rows;
}

static QueryRows
run(const char *sql, const Arg *args, int nargs, int options)
{
	MemoryContext caller = CurrentMemoryContext;
	Oid types[MAX_ARGS];
	Datum values[MAX_ARGS];
	char nulls[MAX_ARGS];
	RoleSwitch outer;
	QueryRows rows;

	Assert(nargs <= MAX_ARGS);
	for (int i = 0; i < nargs; i++)
	{
		types[i] = args[i].type;
		values[i] = args[i].datum.value;
		nulls[i] = args[i].datum.isnull ? 'n' : ' ';
	}

	outer = catalog_enter();
	if (!(options & RUN_ON_ANY_VERSION))
		version_check();
	PushActiveSnapshot(options & RUN_AT_ACTIVE_SNAPSHOT ? GetActiveSnapshot()
														: GetLatestSnapshot());
	if (SPI_execute_snapshot(plan_for(sql, types, nargs), values, nulls, GetActiveSnapshot(),
							 InvalidSnapshot, false, true, 0) < 0)
		elog(ERROR, "could not execute \"%s\"", sql);
	rows = copy_result(caller);
	PopActiveSnapshot();
	catalog_leave(outer);
	return rows;
}

QueryRows
catalog_run(const char *sql, const Arg *args, int nargs)
{
	return run(sql, args, nargs, 0);
}

QueryRows
catalog_read(const char *sql, Arg arg)
{
	return run(sql, &arg, 1, RUN_AT_ACTIVE_SNAPSHOT);
}

QueryRows
catalog_read_any_version(const char *sql, const Arg *args, int nargs)
{
	return run(sql, args, nargs, RUN_ON_ANY_VERSION);
}

void
run_as_caller(const char *statement)
{
	SPI_connect();
	if (SPI_execute(statement, false, 0) < 0)
		elog(ERROR, "could not execute \"%s\"", statement);
	SPI_finish();
}

Arg
arg_datum(Oid type, Datum value)
{
	return (Arg){type, {value, false}};
}

Arg
arg_int4(int32 value)
{
	return arg_datum(INT4OID, Int32GetDatum(value));
}

Arg
arg_int8(int64 value)
{
	return arg_datum(INT8OID, Int64GetDatum(value));
}

Arg
arg_text(const char *value)
{
	return (Arg){TEXTOID, {value ? CStringGetTextDatum(value) : 0, value == NULL}};
}

Arg
arg_array(Oid element_type, Datum *elements, int count)
{
	int16 len;
	bool byval;
	char align;

	get_typlenbyvalalign(element_type, &len, &byval, &align);
	return arg_datum(
		get_array_type(element_type),
		PointerGetDatum(construct_array(elements, count, element_type, len, byval, align)));
}

Arg
arg_strings(List *strings)
{
	Datum *elements = palloc(list_length(strings) * sizeof(Datum));
	ListCell *cell;

	foreach (cell, strings)
		elements[foreach_current_index(cell)] = CStringGetTextDatum(lfirst(cell));
	return arg_array(TEXTOID, elements, list_length(strings));
}

NullableDatum
rows_datum(QueryRows rows, uint64 row, const char *column)
{
	int attno = SPI_fnumber(rows.desc, column);
	NullableDatum datum;

	if (attno <= 0 || row >= rows.count)
		elog(ERROR, "query returned no \"%s\"", column);
	datum.value = heap_getattr(rows.tuples[row], attno, rows.desc, &datum.isnull);
	return datum;
}

int64
rows_int8(QueryRows rows, uint64 row, const char *column)
{
	NullableDatum datum = rows_datum(rows, row, column);

	return datum.isnull ? 0 : DatumGetInt64(datum.value);
}

char *
rows_text(QueryRows rows, uint64 row, const char *column)
{
	NullableDatum datum = rows_datum(rows, row, column);

	return datum.isnull ? NULL : TextDatumGetCString(datum.value);
}

List *
rows_strings(QueryRows rows, uint64 row, const char *column)
{
	return strings_from_array(rows_datum(rows, row, column), column);
}

List *
strings_from_array(NullableDatum array, const char *what)
{
	List *strings = NIL;
	ArrayIterator elements;
	Datum element;
	bool isnull;

	if (array.isnull)
		return NIL;
	elements = array_create_iterator(DatumGetArrayTypeP(array.value), 0, NULL);
	while (array_iterate(elements, &element, &isnull))
	{
		if (isnull)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("%s must not hold a null", what));
		strings = lappend(strings, TextDatumGetCString(element));
	}
	return strings;
}

bool
strings_contain(List *strings, const char *string)
{
	ListCell *cell;

	foreach (cell, strings)
		if (strcmp(lfirst(cell), string) == 0)
			return true;
	return false;
}
