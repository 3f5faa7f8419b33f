/*
 * sink.c
 *		Reads a sink's configuration, and keeps its run state.
 */
#include "postgres.h"

#include "utils/acl.h"
#include "utils/builtins.h"

#include "catalog/lock.h"
#include "catalog/query.h"
#include "catalog/sink.h"
#include "compat.h"

#define SELECT_SINKS                                                                                           \
	"SELECT s.*, t.relation, t.tombstones, t.key_columns, t.version_columns, t.epochs,"                        \
	" r.sink_id IS NULL AS paused, r.failure, (date_part('epoch', s.merge_wait) * 1e6)::int8 AS merge_wait_us" \
	" FROM lww.sink s JOIN lww.target t ON t.id = s.target_id"                                                 \
	" LEFT JOIN lww.sink_run r ON r.sink_id = s.id"

const char *const mode_names[] = {"upsert", "patch", "sequence", "append", NULL};
const char *const gap_policy_names[] = {"wait", "skip", "stop", NULL};
const char *const new_field_policy_names[] = {"ignore", "stop", "add", NULL};

void (*sink_changed_hook)(Oid owner);

static int
index_of(const char *const *names, const char *name)
{
	for (int i = 0; names[i] != NULL; i++)
		if (strcmp(names[i], name) == 0)
			return i;
	elog(ERROR, "unknown setting \"%s\"", name);
}

static Sink *
sink_from_row(Rows rows, uint64 row)
{
	Sink *sink = palloc(sizeof(Sink));
	NullableDatum columns = rows_datum(rows, row, "columns");
	NullableDatum schemas = rows_datum(rows, row, "schemas");

	*sink = (Sink){
		.id = rows_int4(rows, row, "id"),
		.revision = rows_int8(rows, row, "revision"),
		.name = rows_text(rows, row, "name"),
		.owner = rows_oid(rows, row, "owner"),
		.target = target_from_row(rows, row),
		.server = rows_text(rows, row, "server"),
		.topics = rows_strings(rows, row, "topics"),
		.columns = columns.isnull ? NULL : DatumGetJsonbPCopy(columns.value),
		.deleted_when = rows_text(rows, row, "deleted_when"),
		.only_when = rows_text(rows, row, "only_when"),
		.root = rows_text(rows, row, "root"),
		.exclude = rows_strings(rows, row, "exclude"),
		.format = rows_text(rows, row, "format"),
		.key_format = rows_text(rows, row, "key_format"),
		.schemas = schemas.isnull ? NULL : DatumGetJsonbPCopy(schemas.value),
		.is_debezium = strcmp(rows_text(rows, row, "envelope"), "debezium") == 0,
		.mode = index_of(mode_names, rows_text(rows, row, "mode")),
		.soft_delete = rows_text(rows, row, "soft_delete"),
		.on_new_field = index_of(new_field_policy_names, rows_text(rows, row, "on_new_field")),
		.stop_on_error = strcmp(rows_text(rows, row, "on_error"), "stop") == 0,
		.max_parked = rows_int8(rows, row, "max_parked"),
		.stop_on_offset_lost = strcmp(rows_text(rows, row, "on_offset_lost"), "stop") == 0,
		.workers = rows_int4(rows, row, "workers"),
		.shard = rows_text(rows, row, "shard"),
		.first_sequence = rows_int8(rows, row, "first_sequence"),
		.on_gap = index_of(gap_policy_names, rows_text(rows, row, "on_gap")),
		.max_buffered = rows_int8(rows, row, "max_buffered"),
		.merge_by = rows_text(rows, row, "merge_by"),
		.merge_wait_us = rows_int8(rows, row, "merge_wait_us"),
		.paused = rows_bool(rows, row, "paused"),
		.failure = rows_text(rows, row, "failure"),
	};
	return sink;
}

Sink *
sink_by_id(int32 id, LOCKMODE mode)
{
	Rows rows;

	if (mode != NoLock)
		lock_until_commit(LOCK_CLASS_SINK, id, 0, mode);
	rows = catalog_query(SELECT_SINKS " WHERE s.id = $1", arg_int4(id));
	return rows.count > 0 ? sink_from_row(rows, 0) : NULL;
}

Sink *
sink_named_in_call(FunctionCallInfo fcinfo)
{
	char *name;
	Rows rows;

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

		/* While we wait for the lock it may get another owner, or be dropped and its name reused.
		 */
		sink = sink_by_id(sink->id, mode);
		if (sink != NULL && sink_is_callers(sink))
			return sink;
	}
}

static List *
sinks_from_rows(Rows rows)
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
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, sink->id, 0, LOCK_CLASS_SINK);
	return LockHeldByMe(&tag, ExclusiveLock, false);
}

void
sink_check_has_topics(const Sink *sink, const char *hint)
{
	if (sink->topics == NIL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("sink \"%s\" has no topics", sink->name), hint ? errhint("%s", hint) : 0);
}

void
sink_check_versioned(const Sink *sink, const char *what)
{
	if (sink->mode == MODE_SEQUENCE || sink->mode == MODE_APPEND)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s does not work in mode \"%s\"", what, mode_names[sink->mode]),
				errdetail("In that mode a row is not just the greatest of its records."));
}
