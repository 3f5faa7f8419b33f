/*
 * manage.c
 *		The SQL functions that manage sinks.  Each takes effect when its transaction commits.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/syscache.h"

#include "catalog/advice.h"
#include "catalog/call.h"
#include "catalog/dependencies.h"
#include "catalog/former_sinks.h"
#include "commands/define.h"
#include "commands/place_column.h"
#include "commands/sample.h"
#include "kafka/start.h"
#include "kafka/topics.h"
#include "pipeline/plan_cache.h"
#include "pipeline/mapped_since.h"
#include "rule/rule.h"
#include "runtime/slots.h"

PG_FUNCTION_INFO_V1(lww_create_sink);
PG_FUNCTION_INFO_V1(lww_alter_sink);
PG_FUNCTION_INFO_V1(lww_pause);
PG_FUNCTION_INFO_V1(lww_resume);

static void
check_can_log_in(Oid role)
{
	HeapTuple tuple = SearchSysCache1(AUTHOID, ObjectIdGetDatum(role));
	bool can_log_in = HeapTupleIsValid(tuple) && ((Form_pg_authid) GETSTRUCT(tuple))->rolcanlogin;

	if (HeapTupleIsValid(tuple))
		ReleaseSysCache(tuple);
	if (!can_log_in)
		ereport(ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
				errmsg("role \"%s\" is not permitted to log in", GetUserNameFromId(role, false)),
				errdetail("A sink's worker connects as the sink's owner."),
				errhint("Give the role LOGIN; it needs no password."));
}

/* Refuses now whatever would make the sink fail as soon as a worker starts it. */
static void
check_sink(const Sink *sink, bool advise)
{
	SinkPlan *plan = plan_open(sink, RowExclusiveLock);

	if (advise && plan->rule->has_versions)
		advise_on_table(plan->layout);
	plan_close(plan);
	if (sink->topics == NIL)
		return;
	topics_check(sink->topics);
	options_load(sink->server, sink->owner);
	check_can_log_in(sink->owner);
	if (slots_obstacle() != NULL && !sink->paused)
		ereport(WARNING, errmsg("sink \"%s\" cannot run: %s", sink->name, slots_obstacle()));
}

/* Stores where the sink starts in the topics that it has gained with these entries. */
static void
start_topics(const Sink *sink, List *entries, const char *start_from)
{
	bool is_earliest = strcmp(start_from, "earliest") == 0;
	List *starts;
	ListCell *cell;

	if (sink->topics == NIL && !is_earliest)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("start_from needs server and topics"));
	starts = start_resolve(sink, entries, start_from, false);
	foreach (cell, former_sinks_topics(&sink->target))
	{
		const char *topic = lfirst(cell);
		List *wanted = offsets_of_topic(starts, topic);

		if (!topics_include(entries, topic) ||
			offsets_of_topic(offsets_load(sink->id, SLOWEST_WORKER), topic) != NIL)
			continue;
		starts = list_concat(list_difference_ptr(starts, wanted),
							 former_sink_take_offsets(sink, topic, wanted, !is_earliest));
	}
	offsets_store(sink, starts, false);
}

Datum
lww_create_sink(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_define(fcinfo);

	place_column_provide(sink);
	mapped_since_begin(sink);
	check_sink(sink, true);
	start_topics(sink, sink->topics, call_text(fcinfo, "start_from"));
	sample_warn(sink);
	PG_RETURN_VOID();
}

/* The table keeps how far the sink had come in the topics that it no longer reads. */
static void
leave_removed_topics(const Sink *sink, const Sink *old)
{
	Sink leaver = *old;
	List *left = NIL;
	ListCell *cell;

	foreach (cell, offsets_load(sink->id, SLOWEST_WORKER))
	{
		PartitionOffset *reached = lfirst(cell);

		if (topics_include(sink->topics, reached->topic))
			continue;
		left = lappend(left, reached);
		offsets_forget_topic(sink->id, reached->topic);
	}
	leaver.target = sink->target;
	former_sink_leave_offsets(&leaver, left);
}

/*
 * Another table, or a wider shard, lacks records that the sink has passed.  Versions make it
 * harmless to read them all again.  A log that moves goes on in its new table instead.
 */
static void
reread_if_lacking(const Sink *sink, const Sink *old)
{
	if (sink->target.version_columns == NIL || old->topics == NIL || sink->topics == NIL ||
		(sink->target.id == old->target.id && shard_is_within(sink->shard, old->shard)))
		return;
	offsets_rewind(sink);
	ereport(NOTICE, errmsg("sink \"%s\" reads its topics again", sink->name));
}

static void
advise_on_shard(const Sink *sink, const Sink *old)
{
	if (sink->target.id == old->target.id && !shard_is_within(old->shard, sink->shard))
		ereport(
			NOTICE, errmsg("the table keeps the rows that are outside its new shard"),
			errhint("Nothing updates them any more. Delete them, using satisfies_hash_partition."));
}

/* Does the call give the last version column an entry in "columns"? */
static bool
remaps_version(FunctionCallInfo fcinfo, const Sink *sink)
{
	NullableDatum columns = call_argument(fcinfo, "columns").datum;
	Jsonb *entries = columns.isnull ? NULL : DatumGetJsonbP(columns.value);
	const char *name;

	if (entries == NULL || !JB_ROOT_IS_OBJECT(entries) || sink->target.version_columns == NIL)
		return false;
	name = llast(sink->target.version_columns);
	return getKeyJsonValueFromContainer(&entries->root, name, strlen(name), NULL) != NULL;
}

Datum
lww_alter_sink(PG_FUNCTION_ARGS)
{
	Sink *old = sink_from_call(fcinfo, ExclusiveLock);
	Sink *sink = sink_redefine(fcinfo, old);
	char *start_from = call_text(fcinfo, "start_from");
	bool has_moved =
		sink->target.id != old->target.id || sink->target.tombstones != old->target.tombstones;
	List *added = NIL;
	ListCell *cell;

	if (has_moved || remaps_version(fcinfo, sink))
		place_column_provide(sink);
	check_sink(sink, has_moved);
	advise_on_shard(sink, old);
	leave_removed_topics(sink, old);
	reread_if_lacking(sink, old);
	foreach (cell, sink->topics)
		if (!strings_contain(old->topics, lfirst(cell)))
			added = lappend(added, lfirst(cell));

	if (start_from != NULL && added == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("start_from applies only to topics that are being added"),
				errhint("Use lww.seek to move the sink in those that it has."));
	start_topics(sink, added, start_from ? start_from : "earliest");
	sample_warn(sink);
	PG_RETURN_VOID();
}

Datum
lww_pause(PG_FUNCTION_ARGS)
{
	sink_set_paused(sink_from_call(fcinfo, ExclusiveLock), true);
	PG_RETURN_VOID();
}

Datum
lww_resume(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_from_call(fcinfo, ExclusiveLock);

	dependencies_restore(sink);

	/*
	 * Keys may belong to other workers now: their hashes change with their type, and those of an
	 * enum in a restore.  So all workers start from the same offsets.
	 */
	offsets_level(sink);
	sink_set_paused(sink, false);
	check_sink(sink_by_id(sink->id, NoLock), false);
	PG_RETURN_VOID();
}
