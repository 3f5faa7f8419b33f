/*
 * define.c
 *		Stores the arguments of create_sink and alter_sink.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/call.h"
#include "catalog/former_sinks.h"
#include "catalog/role.h"
#include "catalog/settings.h"
#include "catalog/sql_text.h"
#include "catalog/target_columns.h"
#include "catalog/target_define.h"
#include "commands/define.h"
#include "commands/move.h"
#include "compat.h"
#include "envelope/envelopes.h"
#include "rule/rules.h"

#define POSITION_COLUMN "_version"

static Sink *
store_settings(FunctionCallInfo fcinfo, int32 id, bool is_new)
{
	Target target = target_by_id(
		rows_int4(catalog_query("SELECT target_id FROM lww.sink WHERE id = $1", arg_int4(id)), 0,
				  "target_id"));
	Sink *sink;

	target_columns_before_change(&target);
	settings_store(fcinfo, id, is_new);
	sink = sink_by_id(id, ExclusiveLock);
	rule_check_settings(sink);
	settings_check(sink);
	target_columns_after_change(&target, rule_named(sink->mode)->mapping.leaves_absent_alone);
	if (!is_new && !call_argument(fcinfo, "exclude").datum.isnull)
		target_columns_forget_unwritten(&target);

	/* The rows of workers that the sink no longer has stay, since they count towards its totals. */
	catalog_query(
		"INSERT INTO lww.sink_counter SELECT $1, generate_series(0, $2 - 1) ON CONFLICT DO NOTHING",
		arg_int4(id), arg_int4(sink->workers));
	offsets_level(sink);
	return sink;
}

/* A column that allows nulls and has no default is added without touching the rows. */
static List *
default_version_columns(FunctionCallInfo fcinfo, Oid relid)
{
	char *envelope = call_text(fcinfo, "envelope");
	AttrNumber existing = get_attnum(relid, POSITION_COLUMN);

	if (envelope == NULL || !envelope_named(envelope)->has_positions || get_rel_name(relid) == NULL)
		return NIL;
	if (existing != InvalidAttrNumber && get_atttype(relid, existing) != INT8ARRAYOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("table \"%s\" has a column \"%s\" that is not a bigint[]",
					   get_rel_name(relid), POSITION_COLUMN),
				errhint("Add a bigint[] of another name, and give that in version_columns."));
	if (existing == InvalidAttrNumber)
	{
		target_check_owned(relid);
		owner_run(relid, psprintf("ALTER TABLE %s ADD COLUMN %s pg_catalog.int8[]",
								  table_to_sql(relid), POSITION_COLUMN));
		ereport(NOTICE, errmsg("added column \"%s\" to table \"%s\"", POSITION_COLUMN,
							   get_rel_name(relid)));
	}
	return list_make1(POSITION_COLUMN);
}

static void
check_versions(List *version_columns, const Rule *rule)
{
	if (version_columns == NIL && rule->has_versions)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("version_columns is required"),
			errhint(
				"Name the columns that grow with each change to a row, as in version_columns => '{version}'."));
	if (version_columns != NIL && !rule->has_versions)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("mode \"%s\" has no version_columns", rule->name));
}

static bool
modes_store_alike(const char *a, const char *b)
{
	return strcmp(a, b) == 0 || rule_named(a) == rule_named(b)->alternative;
}

/* A sink that finds its table without sinks takes over what that remembers, if it fits. */
static void
succeed_last_sink(const Sink *sink)
{
	QueryRows last =
		catalog_query("SELECT * FROM lww.target WHERE id = $1", arg_int4(sink->target.id));
	char *mode = rows_text(last, 0, "last_mode");
	int64 first_sequence = rows_int8(last, 0, "last_first_sequence");

	if (mode == NULL || target_has_other_sinks(&sink->target, sink->id))
		return;
	if (!modes_store_alike(sink->mode, mode) && target_remembers_deletes(&sink->target))
		target_refuse_heir(&sink->target, psprintf("mode \"%s\"", sink->mode),
						   psprintf("Its last sink had mode \"%s\".", mode));
	if (sink->first_sequence != first_sequence && target_remembers_deletes(&sink->target))
		target_refuse_heir(&sink->target, "another first_sequence",
						   psprintf("That of its last sink was " INT64_FORMAT ".", first_sequence));
	former_sink_take_queues(sink);
	catalog_query("UPDATE lww.target SET (last_mode, last_soft_delete, last_first_sequence)"
				  " = (NULL, NULL, NULL) WHERE id = $1",
				  arg_int4(sink->target.id));
}

Sink *
sink_define(FunctionCallInfo fcinfo)
{
	char *name = call_text(fcinfo, "name");
	Oid relid = DatumGetObjectId(call_required(fcinfo, "target"));
	List *version_columns = call_strings(fcinfo, "version_columns", NIL);
	const Rule *rule = rule_named(TextDatumGetCString(call_required(fcinfo, "mode")));
	int32 target_id;
	Sink *sink;
	QueryRows rows;

	if (name == NULL || name[0] == '\0' || strlen(name) >= NAMEDATALEN)
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
				errmsg("a sink's name must have 1 to %d bytes", NAMEDATALEN - 1));

	if (version_columns == NIL && rule->has_versions)
		version_columns = default_version_columns(fcinfo, relid);
	check_versions(version_columns, rule);
	target_id = target_attach(relid, call_strings(fcinfo, "key_columns", NIL), version_columns, 0);
	rows = catalog_query("INSERT INTO lww.sink (name, owner, target_id) VALUES ($1, $2, $3)"
						 " ON CONFLICT (name) DO NOTHING RETURNING id",
						 arg_text(name), arg_datum(OIDOID, GetUserId()), arg_int4(target_id));
	if (rows.count == 0)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("sink \"%s\" already exists", name),
				errhint("Change it with lww.alter_sink, or choose another name."));

	sink = store_settings(fcinfo, rows_int4(rows, 0, "id"), true);
	succeed_last_sink(sink);
	catalog_query("INSERT INTO lww.sink_source VALUES ($1)", arg_int4(sink->id));

	sink_set_paused(sink, DatumGetBool(call_required(fcinfo, "paused")));
	return sink_by_id(sink->id, NoLock);
}

static void
retarget(FunctionCallInfo fcinfo, const Sink *old)
{
	NullableDatum table = call_argument(fcinfo, "target").datum;
	Oid relid = table.isnull ? old->target.relid : DatumGetObjectId(table.value);
	List *version_columns = call_strings(fcinfo, "version_columns", old->target.version_columns);
	int32 target_id;

	check_versions(version_columns, rule_named(old->mode));

	if (!OidIsValid(relid))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("the table of sink \"%s\" has been dropped", old->name),
				errhint("Give it another as target."));
	target_id = target_attach(relid, call_strings(fcinfo, "key_columns", old->target.key_columns),
							  version_columns, old->id);
	if (target_id != old->target.id)
		sink_move(old, target_id);
}

Sink *
sink_redefine(FunctionCallInfo fcinfo, const Sink *old)
{
	NullableDatum paused = call_argument(fcinfo, "paused").datum;
	Arg owner = call_argument(fcinfo, "owner");
	char *mode = call_text(fcinfo, "mode");
	Sink *sink;

	if (mode != NULL && !modes_store_alike(mode, old->mode))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot change mode \"%s\" to \"%s\"", old->mode, mode),
			errhint(
				"Drop the sink with force => true, which gives up what its table remembers, and create it again."));

	if (!owner.datum.isnull)
	{
		check_can_set_role(GetUserId(), DatumGetObjectId(owner.datum.value));
		sink_touch(old);
		catalog_query("UPDATE lww.sink SET owner = $2::oid WHERE id = $1", arg_int4(old->id),
					  owner);
	}
	retarget(fcinfo, old);
	sink = store_settings(fcinfo, old->id, false);
	if (sink->first_sequence != old->first_sequence)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("cannot change first_sequence"),
			errdetail(
				"Keys that have begun without their first records would take those for duplicates."),
			errhint(
				"Drop the sink with force => true, delete the rows that it has written, and create it again."));
	succeed_last_sink(sink);
	catalog_query("DELETE FROM lww.sink_field WHERE sink_id = $1", arg_int4(sink->id));
	if (call_text(fcinfo, "merge_by") != NULL)
		catalog_query("UPDATE lww.sink_source SET merged_until = NULL WHERE sink_id = $1",
					  arg_int4(sink->id));
	if (paused.isnull)
		sink_touch(sink);
	else
		sink_set_paused(sink, DatumGetBool(paused.value));
	return sink_by_id(sink->id, NoLock);
}
