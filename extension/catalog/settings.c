/*
 * settings.c
 *		Stores a sink's settings, checks them, and keeps them in step with its table.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "catalog/call.h"
#include "catalog/server.h"
#include "catalog/settings.h"

static const Setting settings[] = {
#define SETTING(name, kind, ...) {#name, __VA_ARGS__},
#include "catalog/setting_list.h"
#undef SETTING
};

#define SETTINGS_END (settings + lengthof(settings))

static const SettingCheck sinks_agree = {
	"NOT EXISTS (SELECT FROM lww.sink o WHERE o.target_id = s.target_id AND (o.mode, o.soft_delete) IS DISTINCT FROM (s.mode, s.soft_delete))",
	"the sinks of one table must agree on mode and soft_delete",
};

/* An object's members join those that are stored, and a null removes one. */
static Arg
merge_members(const Setting *setting, int32 sink_id, Arg given)
{
	Jsonb *members = DatumGetJsonbP(given.datum.value);
	QueryRows rows;

	if (!JB_ROOT_IS_OBJECT(members) || JB_ROOT_COUNT(members) == 0)
		return given;
	rows = catalog_query(
		psprintf(
			"SELECT coalesce(jsonb_object_agg(key, value), '{}') AS merged"
			" FROM lww.sink, jsonb_each(coalesce(%s, '{}') || $2) WHERE id = $1 AND value <> 'null'",
			quote_identifier(setting->name)),
		arg_int4(sink_id), given);
	return (Arg){JSONBOID, rows_datum(rows, 0, "merged")};
}

void
settings_store(FunctionCallInfo fcinfo, int32 sink_id, bool is_new)
{
	for (const Setting *setting = settings; setting < SETTINGS_END; setting++)
	{
		Arg value = call_argument(fcinfo, setting->name);

		if (value.datum.isnull && is_new && setting->empty == NULL && !setting->may_be_null)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("%s must not be null", setting->name),
					errhint("Leave it out to get its default."));
		if (value.datum.isnull)
			continue;
		if (value.type == JSONBOID && !is_new)
			value = merge_members(setting, sink_id, value);
		if (setting->choices != NULL)
			setting_choice(setting->name, setting->choices, TextDatumGetCString(value.datum.value));
		catalog_query(psprintf("UPDATE lww.sink SET %s = nullif($2, %s) WHERE id = $1",
							   quote_identifier(setting->name),
							   setting->empty ? quote_literal_cstr(setting->empty) : "NULL"),
					  arg_int4(sink_id), value);
	}
}

static void
require(const Sink *sink, const SettingCheck *check)
{
	char *query = psprintf("SELECT FROM lww.sink s WHERE id = $1 AND (%s)", check->holds);

	if (catalog_query(query, arg_int4(sink->id)).count == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", check->otherwise));
}

void
settings_require(const Sink *sink, const SettingCheck *checks)
{
	for (; checks != NULL && checks->holds != NULL; checks++)
		require(sink, checks);
}

static bool
has_registry(const Sink *sink)
{
	return server_option(server_options(sink->server, sink->owner), "schema.registry.url") != NULL;
}

void
settings_check(const Sink *sink)
{
	for (const Setting *setting = settings; setting < SETTINGS_END; setting++)
		if (setting->check.holds != NULL)
			require(sink, &setting->check);
	require(sink, &sinks_agree);
	if (sink->server == NULL ? sink->topics != NIL : sink->topics == NIL && !has_registry(sink))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("server and topics must be given together"),
			errhint(
				"A sink that only lww.apply feeds needs a server only for its schema registry."));
}

/*
 * The members of "columns" are named after columns.  One that was matched by name gets an entry, so
 * that it goes on reading the field of its old name.  That is done first, while the other settings
 * still say which columns are not mapped.
 */
void
settings_follow_rename(const Target *target, const char *old_name, const char *new_name)
{
	Arg args[] = {arg_int4(target->id), arg_text(old_name), arg_text(new_name)};

	catalog_run(
		"UPDATE lww.sink SET columns = coalesce(columns - $2, '{}') || jsonb_build_object($3, CASE"
		"  WHEN jsonb_typeof(columns -> $2) <> 'object' OR columns -> $2 ?| '{path,field}' THEN columns -> $2"
		"  ELSE coalesce(columns -> $2, '{}') || jsonb_build_object('field', $2) END)"
		" WHERE target_id = $1 AND array_position(exclude || soft_delete, $2) IS NULL",
		args, lengthof(args));
	catalog_run(
		"UPDATE lww.target SET last_soft_delete = $3 WHERE id = $1 AND last_soft_delete = $2", args,
		lengthof(args));
	for (const Setting *setting = settings; setting < SETTINGS_END; setting++)
		if (setting->names_column || setting->names_columns)
			catalog_run(
				psprintf(
					setting->names_column
						? "UPDATE lww.sink SET %1$s = $3 WHERE target_id = $1 AND %1$s = $2"
						: "UPDATE lww.sink SET %1$s = array_replace(%1$s, $2, $3) WHERE target_id = $1 AND $2 = ANY (%1$s)",
					quote_identifier(setting->name)),
				args, lengthof(args));
}

#define COLUMN_NAMES                                                                               \
	"SELECT attname::text FROM pg_attribute WHERE attrelid = $2 AND NOT attisdropped"

/* "columns" also forgets one that records can no longer set, as when it has become an identity. */
void
settings_follow_drop(const Target *target)
{
	Arg args[] = {arg_int4(target->id), arg_datum(OIDOID, target->relid),
				  arg_strings(target->key_columns)};

	catalog_run(
		"WITH mapped AS (" COLUMN_NAMES
		" AND attgenerated = '' AND (attidentity <> 'a' OR attname = ANY ($3)))"
		" UPDATE lww.sink SET columns = (SELECT jsonb_object_agg(key, value) FROM jsonb_each(columns) WHERE key IN (TABLE mapped))"
		" WHERE target_id = $1 AND NOT ARRAY(SELECT jsonb_object_keys(columns)) <@ ARRAY(TABLE mapped)",
		args, lengthof(args));
	for (const Setting *setting = settings; setting < SETTINGS_END; setting++)
		if (setting->names_columns)
			catalog_run(
				psprintf(
					"UPDATE lww.sink SET %1$s = (SELECT array_agg(n) FROM unnest(%1$s) n WHERE n IN (" COLUMN_NAMES
					"))"
					" WHERE target_id = $1 AND NOT %1$s <@ ARRAY(" COLUMN_NAMES ")",
					quote_identifier(setting->name)),
				args, lengthof(args));
}
