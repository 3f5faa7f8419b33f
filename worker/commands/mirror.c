/*
 * mirror.c
 *		lww.mirror: a table and a sink for each Debezium topic that matches a pattern.
 *
 * Each topic has a subtransaction, so one that cannot be mirrored leaves nothing but its reason.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "catalog/call.h"
#include "catalog/role.h"
#include "commands/mirror_topic.h"
#include "compat.h"
#include "fault.h"
#include "kafka/topics.h"

PG_FUNCTION_INFO_V1(lww_mirror);

typedef struct Mirror
{
	const KafkaOptions *options;
	const char *schema;
	Oid schema_oid;
	bool paused;

	/* The current topic, and what has been done about it. */
	const TopicMetadata *topic;
	const char *action;
	const char *sink;
	Oid target;
} Mirror;

/* Looks for a sink of the caller's that reads the topic into the schema, under any name. */
static bool
find_existing(Mirror *mirror)
{
	QueryRows rows = catalog_query(
		"SELECT s.name, s.topics, t.relation FROM lww.sink s JOIN lww.target t ON t.id = s.target_id"
		" JOIN pg_class c ON c.oid = t.relation WHERE s.server = $1 AND c.relnamespace = $2"
		" AND pg_has_role($3, s.owner, 'USAGE') ORDER BY s.id",
		arg_text(mirror->options->server), arg_datum(OIDOID, mirror->schema_oid),
		arg_datum(OIDOID, GetUserId()));

	for (uint64 row = 0; row < rows.count; row++)
	{
		if (!topics_include(rows_strings(rows, row, "topics"), mirror->topic->name))
			continue;
		mirror->sink = rows_text(rows, row, "name");
		mirror->target = rows_oid(rows, row, "relation");
		return true;
	}
	return false;
}

static char *
sink_name(const char *schema, const char *table)
{
	char *name = psprintf("%s.%s", schema, table);
	int len = strlen(name);

	if (len < NAMEDATALEN)
		return name;
	return psprintf("%.*s.%08x", pg_mbcliplen(name, len, NAMEDATALEN - 10), name,
					hash_bytes((unsigned char *) name, len));
}

static void
mirror_topic(void *arg)
{
	Mirror *mirror = arg;
	Blueprint blueprint;
	char *table;
	int level;

	mirror->action = "exists";
	if (find_existing(mirror))
		return;
	mirror->action = "created";
	blueprint = blueprint_of_topic(mirror->options, mirror->topic);
	table = quote_qualified_identifier(mirror->schema, blueprint.table);
	if (OidIsValid(get_relname_relid(blueprint.table, mirror->schema_oid)))
		ereport(
			ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
			errmsg("%s exists, and no sink reads this topic into it", table),
			errhint(
				"Mirror the topic into another schema, or call lww.create_sink for that table."));

	/* The notices of these statements would only repeat the function's result. */
	level = NewGUCNestLevel();
	guc_pin("client_min_messages", "warning");
	mirror->sink = sink_name(mirror->schema, blueprint.table);
	run_as_caller(psprintf("CREATE TABLE %s (%s)", table, blueprint.definition));
	mirror->target = get_relname_relid(blueprint.table, mirror->schema_oid);
	run_as_caller(psprintf(
		"SELECT lww.create_sink(%s, %s, server => %s, topics => ARRAY[%s], format => %s, envelope => 'debezium', on_new_field => 'add', paused => %s)",
		quote_literal_cstr(mirror->sink), quote_literal_cstr(table),
		quote_literal_cstr(mirror->options->server), quote_literal_cstr(mirror->topic->name),
		quote_literal_cstr(blueprint.format), mirror->paused ? "true" : "false"));
	guc_restore(level);
}

static Oid
find_or_create_schema(const char *name)
{
	Oid schema = get_namespace_oid(name, true);

	if (strlen(name) >= NAMEDATALEN)
		ereport(ERROR, errcode(ERRCODE_NAME_TOO_LONG), errmsg("the schema's name is too long"));
	if (!OidIsValid(schema))
		run_as_caller(psprintf("CREATE SCHEMA %s", quote_identifier(name)));
	schema = get_namespace_oid(name, false);
	if (object_aclcheck(NamespaceRelationId, schema, GetUserId(), ACL_CREATE) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_SCHEMA, name);

	/*
	 * Calls for one schema take turns, so that each sees the sinks that the one before has made.
	 * This lock mode does not block other DDL in the schema.
	 */
	LockDatabaseObject(NamespaceRelationId, schema, 0, ShareUpdateExclusiveLock);
	return schema;
}

static int
compare_names(const ListCell *left, const ListCell *right)
{
	return strcmp(((TopicMetadata *) lfirst(left))->name, ((TopicMetadata *) lfirst(right))->name);
}

static List *
matching_topics(const KafkaOptions *options, char *pattern)
{
	List *entries = list_make1(topic_is_pattern(pattern) ? pattern : psprintf("^(?:%s)", pattern));
	List *topics = NIL;

	topics_check(entries);
	for (TopicMetadata *topic = topics_fetch_metadata(options, entries)->topics; topic != NULL;
		 topic = topic->next)
		topics = lappend(topics, topic);
	if (topics == NIL)
		ereport(NOTICE, errmsg("no topic matches \"%s\"", pattern));
	list_sort(topics, compare_names);
	return topics;
}

/* A broker or a registry that is down fails the whole call, which can then be repeated. */
Datum
lww_mirror(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Mirror mirror = {
		.options = options_load(TextDatumGetCString(call_required(fcinfo, "server")), GetUserId()),
		.schema = TextDatumGetCString(call_required(fcinfo, "schema")),
		.paused = DatumGetBool(call_required(fcinfo, "paused")),
	};
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww mirror", ALLOCSET_DEFAULT_SIZES);
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	mirror.schema_oid = find_or_create_schema(mirror.schema);
	foreach (cell, matching_topics(mirror.options,
								   TextDatumGetCString(call_required(fcinfo, "topic_pattern"))))
	{
		MemoryContext outer = MemoryContextSwitchTo(context);
		ErrorData *error;

		mirror.topic = lfirst(cell);
		error = try_in_subtransaction(mirror_topic, &mirror);
		if (error != NULL && fault_kind(error, false) == FAULT_PASSING)
			ReThrowError(error);
		tuplestore_putvalues(
			result->setResult, result->setDesc,
			(Datum[]){CStringGetTextDatum(mirror.topic->name),
					  CStringGetTextDatum(error ? "skipped" : mirror.action),
					  error ? 0 : CStringGetTextDatum(mirror.sink), ObjectIdGetDatum(mirror.target),
					  error ? CStringGetTextDatum(fault_describe(error, NULL)) : 0},
			(bool[]){false, false, error != NULL, error != NULL, error == NULL});
		MemoryContextSwitchTo(outer);
		MemoryContextReset(context);
	}
	return (Datum) 0;
}
