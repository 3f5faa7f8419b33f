/*
 * deleted.c
 *		The SQL functions about what is gone: tombstones, purge_tombstones and set_floor.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "catalog/call.h"
#include "catalog/role.h"
#include "map/row_json.h"
#include "pipeline/plan_cache.h"
#include "rule/rules.h"
#include "store/aside.h"
#include "store/buckets.h"
#include "store/newcomers.h"
#include "store/partitioned.h"

PG_FUNCTION_INFO_V1(lww_tombstones);
PG_FUNCTION_INFO_V1(lww_purge_tombstones);
PG_FUNCTION_INFO_V1(lww_set_floor);

typedef struct Purge
{
	ReturnSetInfo *result;
	TimestampTz before;
	bool minds_partitions;
	Bounds bounds;
	MemoryContext context;
} Purge;

static SinkPlan *
open_for(FunctionCallInfo fcinfo, Command command, const char *what)
{
	Sink *sink = sink_from_call(fcinfo, ShareLock);

	rule_check_command(sink, command, what);
	return plan_open(sink, RowExclusiveLock);
}

static bool
return_tombstone(const Layout *layout, const Aside *aside, void *arg)
{
	ReturnSetInfo *result = arg;

	if (aside->tombstone != NULL)
		tuplestore_putvalues(result->setResult, result->setDesc,
							 (Datum[]){key_to_jsonb(layout, aside->key),
									   version_to_jsonb(layout, aside->tombstone),
									   TimestampTzGetDatum(aside->deleted_at)},
							 (bool[]){false, is_erasure(layout, aside->tombstone), false});
	return true;
}

Datum
lww_tombstones(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = plan_open(sink_from_call(fcinfo, NoLock), AccessShareLock);

	InitMaterializedSRF(fcinfo, 0);
	if (plan->rule->has_versions)
		aside_scan(plan->layout, GetActiveSnapshot(), return_tombstone, fcinfo->resultinfo);
	plan_close(plan);
	return (Datum) 0;
}

typedef struct Routing
{
	const Layout *layout;
	const Row *key;
} Routing;

static void
route_key(void *arg)
{
	partitioned_check_key(((Routing *) arg)->layout, ((Routing *) arg)->key);
}

static bool
keep_or_purge(const Layout *layout, const Aside *aside, void *arg)
{
	const Row *tombstone = aside->tombstone;
	Purge *purge = arg;

	/* A patched row still needs its tombstone.  Values that a change of key has put aside go with
	 * theirs. */
	if (tombstone == NULL || aside->partial != NULL || aside->deleted_at > purge->before ||
		is_erasure(layout, tombstone))
		return true;

	/* The key's row may be in a detached partition, whose ATTACH will need the tombstone. */
	if (purge->minds_partitions && !try_reading(route_key, &(Routing){layout, aside->key}))
		return true;
	if (purge->bounds.horizon == NULL ||
		version_compare(layout, tombstone, purge->bounds.horizon) > 0)
	{
		MemoryContext outer = MemoryContextSwitchTo(purge->context);

		MemoryContextReset(purge->context);
		purge->bounds.horizon = row_copy(layout, tombstone);
		MemoryContextSwitchTo(outer);
	}
	return_tombstone(layout, aside, purge->result);
	return false;
}

static bool
is_time(Oid type)
{
	return type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID;
}

/* Times and positions in a log compare across keys unless a sink says otherwise. */
static bool
versions_are_global(const SinkPlan *plan)
{
	Oid type = plan->layout->versions[0].type;
	bool by_default =
		mapping_versions_by_position(plan->mapping) || is_time(type) || type == PG_LSNOID;
	ListCell *cell;

	foreach (cell, sinks_of_target(plan->sink->target.id))
	{
		NullableDatum given = ((Sink *) lfirst(cell))->global_versions;

		if (!(given.isnull ? by_default : DatumGetBool(given.value)))
			return false;
	}
	return true;
}

Datum
lww_purge_tombstones(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = open_for(fcinfo, COMMAND_PURGE, "lww.purge_tombstones");
	bool is_safe = plan->rule->versions_can_be_global && versions_are_global(plan);
	Purge purge = {
		.result = (ReturnSetInfo *) fcinfo->resultinfo,
		.before = DatumGetTimestampTz(
			DirectFunctionCall2(timestamptz_mi_interval, TimestampTzGetDatum(GetCurrentTimestamp()),
								call_required(fcinfo, "older_than"))),
		.minds_partitions = get_rel_relkind(plan->layout->relid) == RELKIND_PARTITIONED_TABLE &&
							!DatumGetBool(call_required(fcinfo, "force")),
		.context = AllocSetContextCreate(CurrentMemoryContext, "lww horizon", ALLOCSET_SMALL_SIZES),
	};

	if (purge.before > GetCurrentTimestamp())
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("older_than must not be negative"));
	if (plan->layout->soft_delete >= 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot purge the tombstones of soft deletes"),
				errdetail("They hold the versions of the deletes, which the marked rows do not."));
	if (!is_safe && !DatumGetBool(call_required(fcinfo, "force")))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot purge safely, since versions may not compare across keys"),
			errdetail(
				"Without its tombstone, a late record would bring a deleted row back unnoticed."),
			errhint(
				"If versions come from one clock or counter, set global_versions on the table's sinks. Otherwise pass force => true to accept that."));

	InitMaterializedSRF(fcinfo, 0);
	buckets_lock(plan->layout, ALL_BUCKETS);
	purge.bounds = bounds_load(plan->layout);
	aside_scan(plan->layout, GetLatestSnapshot(), keep_or_purge, &purge);
	if (is_safe)
		bounds_store_horizon(plan->layout, purge.bounds.horizon);
	plan_close(plan);
	return (Datum) 0;
}

/* A position is its epoch, and then as many numbers as the source needs.  A floor may stop short.
 */
static void
check_is_position(const Sink *sink, Datum floor)
{
	QueryRows rows = catalog_query(
		"SELECT $2[1] AS epoch, array_dims($2) = format('[1:%s]', cardinality($2)) AND 0 <= ALL ($2)"
		" AND cardinality($2) <= ALL (SELECT max(cardinality(highest)) FROM lww.sink_source JOIN lww.sink"
		"  ON id = sink_id WHERE target_id = $1 HAVING count(highest) > 0) AS has_shape",
		arg_int4(sink->target.id), arg_datum(INT8ARRAYOID, floor));

	if (!rows_bool(rows, 0, "has_shape"))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the floor is no position of the source of sink \"%s\"", sink->name),
				errhint("Give a version as the table's rows have it, or its first numbers."));
	if (rows_int8(rows, 0, "epoch") > sink->target.nepochs)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("sink \"%s\" has no epoch " INT64_FORMAT, sink->name,
				   rows_int8(rows, 0, "epoch")),
			errdetail(
				"A version starts with its epoch, and the latest is %d. The floor would be above every record.",
				sink->target.nepochs),
			errhint("If the source's positions have started again, run lww.new_epoch first."));
}

/* No record that far ahead would have been applied, so the floor would block all that are to come.
 */
static void
check_is_past(const Sink *sink, Oid type, Datum floor)
{
	int level = guc_pin_conversion();
	QueryRows rows =
		catalog_query(psprintf("SELECT FROM lww.sink WHERE id = $1 AND max_future > '0'"
							   " AND $2::%s > clock_timestamp() + max_future",
							   format_type_be(type)),
					  arg_int4(sink->id), arg_datum(type, floor));

	guc_restore(level);
	if (rows.count > 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the floor is further in the future than max_future allows"),
				errdetail("Every record until then would be stale."),
				errhint("If you mean that, run SELECT lww.alter_sink(%s, max_future => '0');",
						quote_literal_cstr(sink->name)));
}

static void
check_floor(const SinkPlan *plan, const Row *floor)
{
	const SortColumn *first = &plan->layout->versions[0];

	if (mapping_versions_by_position(plan->mapping))
		check_is_position(plan->sink, floor->values[first->column]);
	else if (is_time(first->type))
		check_is_past(plan->sink, first->type, floor->values[first->column]);
}

Datum
lww_set_floor(PG_FUNCTION_ARGS)
{
	SinkPlan *plan = open_for(fcinfo, COMMAND_SET_FLOOR, "lww.set_floor");
	const Layout *layout = plan->layout;
	NullableDatum version = call_argument(fcinfo, "version").datum;
	Row *floor = version.isnull ? NULL : version_from_jsonb(layout, DatumGetJsonbP(version.value));
	bool delete_rows = DatumGetBool(call_required(fcinfo, "delete_rows"));
	uint64 deleted = 0;
	Bounds bounds;

	if (floor == NULL && delete_rows)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("delete_rows needs a version"));
	if (floor != NULL)
		check_floor(plan, floor);
	buckets_lock(layout, ALL_BUCKETS);
	bounds = bounds_load(layout);
	if (floor != NULL && bounds.floor != NULL && version_compare(layout, floor, bounds.floor) < 0)
		ereport(NOTICE, errmsg("the floor is higher already, and stays"),
				errhint("To lower it, remove it first with a null version."));
	else
		bounds_store_floor(layout, floor);
	if (floor == NULL)
		newcomers_note_clearing(layout, NULL);
	if (delete_rows)
	{
		plan_begin_writing(plan);
		deleted = plan->rule->clear_through(plan, &bounds, floor);
		plan_end_writing(plan);
	}
	plan_close(plan);
	PG_RETURN_INT64(deleted);
}
