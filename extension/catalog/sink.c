/*
 * sink.c
 *		Reads a sink's configuration, and keeps its run state.
 */
#include "postgres.h"

#include <math.h>

#include "utils/acl.h"
#include "utils/builtins.h"

#include "catalog/lock.h"
#include "catalog/query.h"
#include "catalog/sink.h"
#include "compat.h"

#define SELECT_SINKS                                                                               \
	"SELECT s.*, t.relation, t.tombstones, t.key_columns, t.version_columns, t.epochs,"            \
	" r.sink_id IS NULL AS paused, r.failure"                                                      \
	" FROM lww.sink s JOIN lww.target t ON t.id = s.target_id"                                     \
	" LEFT JOIN lww.sink_run r ON r.sink_id = s.id"

void (*sink_changed_hook)(Oid owner);

static Jsonb *
read_jsonb(QueryRows rows, uint64 row, const char *name)
{
	NullableDatum datum = rows_datum(rows, row, name);

	return datum.isnull ? NULL : DatumGetJsonbPCopy(datum.value);
}

/* It has not been checked yet while the sink is being made, so it may be of any size. */
static int64
read_microseconds(QueryRows rows, uint64 row, const char *name)
{
	NullableDatum datum = rows_datum(rows, row, name);
	double seconds = datum.isnull ? 0
								  : DatumGetFloat8(DirectFunctionCall2(
										interval_part, CStringGetTextDatum("epoch"), datum.value));

	return llround(Max(Min(seconds, 1e12), -1e12) * USECS_PER_SEC);
}

static int
read_choice(QueryRows rows, uint64 row, Setting setting)
{
	return setting_choice(setting.name, setting.choices, rows_text(rows, row, setting.name));
}

#define READ_TEXT(name, ...) rows_text(rows, row, name)
#define READ_TEXTS(name, ...) rows_strings(rows, row, name)
#define READ_JSONB(name, ...) read_jsonb(rows, row, name)
#define READ_BOOLEAN(name, ...) rows_datum(rows, row, name)
#define READ_INT(name, ...) rows_int4(rows, row, name)
#define READ_BIGINT(name, ...) rows_int8(rows, row, name)
#define READ_INTERVAL(name, ...) read_microseconds(rows, row, name)
#define READ_CHOICE(...) read_choice(rows, row, (Setting){__VA_ARGS__})

static Sink *
sink_from_row(QueryRows rows, uint64 row)
{
	Sink *sink = palloc(sizeof(Sink));

	*sink = (Sink){
		.id = rows_int4(rows, row, "id"),
		.revision = rows_int8(rows, row, "revision"),
		.name = rows_text(rows, row, "name"),
		.owner = rows_oid(rows, row, "owner"),
		.target = target_from_row(rows, row),
		.paused = rows_bool(rows, row, "paused"),
		.failure = rows_text(rows, row, "failure"),
#define SETTING(name, kind, ...) .name = READ_##kind(#name, __VA_ARGS__),
#include "catalog/setting_list.h"
#undef SETTING
	};
	return sink;
}

Sink *
sink_by_id(int32 id, LOCKMODE mode)
{
	QueryRows rows;

	if (mode != NoLock)
		lock_until_commit(LOCK_CLASS_SINK, id, 0, mode);
	rows = catalog_query(SELECT_SINKS " WHERE s.id = $1", arg_int4(id));
	return rows.count > 0 ? sink_from_row(rows, 0) : NULL;
}

Sink *
sink_named_in_call(FunctionCallInfo fcinfo)
{
	char *name;
	QueryRows rows;

	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("the sink's name must not be null"));
	name = text_to_cstring(PG_GETARG_TEXT_PP(0));
	rows = catalog_query(SELECT_SINKS " WHERE s.name = $1", arg_text(name));
	if (rows.count == 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("sink \"%s\" does not exist", name));
	return sink_from_row(rows, 0);
}

bool
sink_is_callers(const Sink *sink)
{
	return has_privs_of_role(GetUserId(), sink->owner);
}

Sink *
sink_from_call(FunctionCallInfo fcinfo, LOCKMODE mode)
{
	for (;;)
	{
		Sink *sink = sink_named_in_call(fcinfo);

		if (!sink_is_callers(sink))
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("must be owner of sink \"%s\"", sink->name));

		/* While we wait, it may get another owner, or be dropped and its name reused. */
		sink = sink_by_id(sink->id, mode);
		if (sink != NULL && sink_is_callers(sink))
			return sink;
	}
}

static List *
sinks_from_rows(QueryRows rows)
{
	List *sinks = NIL;

	for (uint64 row = 0; row < rows.count; row++)
		sinks = lappend(sinks, sink_from_row(rows, row));
	return sinks;
}

List *
sinks_running(void)
{
	return sinks_from_rows(catalog_run(
		SELECT_SINKS " WHERE r.sink_id IS NOT NULL AND r.failure IS NULL AND s.topics IS NOT NULL",
		NULL, 0));
}

List *
sinks_of_target(int32 target_id)
{
	return sinks_from_rows(
		catalog_query(SELECT_SINKS " WHERE t.id = $1 ORDER BY s.id", arg_int4(target_id)));
}

void
sink_touch(const Sink *sink)
{
	catalog_query("UPDATE lww.sink SET revision = DEFAULT WHERE id = $1", arg_int4(sink->id));
	if (sink_changed_hook != NULL)
		sink_changed_hook(sink->owner);
}

void
sink_set_paused(const Sink *sink, bool paused)
{
	catalog_query("DELETE FROM lww.sink_run WHERE sink_id = $1", arg_int4(sink->id));
	if (!paused)
		catalog_query("INSERT INTO lww.sink_run VALUES ($1)", arg_int4(sink->id));
	sink_touch(sink);
}

void
sink_set_failed(const Sink *sink, const char *failure)
{
	catalog_query("UPDATE lww.sink_run SET failure = $2 WHERE sink_id = $1", arg_int4(sink->id),
				  arg_text(failure));
	sink_touch(sink);
}

void
sink_call_worker(const Sink *sink)
{
	if (sink->topics == NIL && sink_changed_hook != NULL && MyBackendType != B_BG_WORKER)
		sink_changed_hook(sink->owner);
}

bool
sink_is_uncommitted(const Sink *sink)
{
	return lock_is_held(LOCK_CLASS_SINK, sink->id, 0, ExclusiveLock);
}

void
sink_check_has_topics(const Sink *sink, const char *hint)
{
	if (sink->topics == NIL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("sink \"%s\" has no topics", sink->name), hint ? errhint("%s", hint) : 0);
}
