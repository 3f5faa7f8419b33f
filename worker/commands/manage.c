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
#include "catalog/tombstone_table.h"
#include "commands/define.h"
#include "kafka/start.h"
#include "kafka/topics.h"
#include "pipeline/plan_cache.h"
#include "rule/rule.h"
#include "runtime/slots.h"

PG_FUNCTION_INFO_V1(lww_create_sink);
PG_FUNCTION_INFO_V1(lww_alter_sink);
PG_FUNCTION_INFO_V1(lww_drop_sink);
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

static void
start_topics(const Sink *sink, List *topics, const char *start_from)
{
	if (sink->topics == NIL && strcmp(start_from, "earliest") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("start_from needs server and topics"));
	offsets_store(sink, start_resolve(sink, topics, start_from, false), false);
}

Datum
lww_create_sink(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_define(fcinfo);

	check_sink(sink, true);
	start_topics(sink, sink->topics, call_text(fcinfo, "start_from"));
	PG_RETURN_VOID();
}

static void
forget_removed_topics(const Sink *sink)
{
	List *removed = NIL;
	ListCell *cell;

	foreach (cell, offsets_load(sink->id, SLOWEST_WORKER))
	{
		const char *topic = ((PartitionOffset *) lfirst(cell))->topic;

		if (topics_include(sink->topics, topic) || strings_contain(removed, topic))
			continue;
		removed = lappend(removed, (char *) topic);
		offsets_forget_topic(sink->id, topic);
		if (sink->target.key_columns == NIL)
			ereport(
				WARNING,
				errmsg("sink \"%s\" forgets how far it has read topic \"%s\"", sink->name, topic),
				errhint(
					"It has no event id. If you add the topic again, give start_from, or its records are inserted again."));
	}
}

Datum
lww_alter_sink(PG_FUNCTION_ARGS)
{
	Sink *old = sink_from_call(fcinfo, ExclusiveLock);
	Sink *sink = sink_redefine(fcinfo, old);
	char *start_from = call_text(fcinfo, "start_from");
	List *added = NIL;
	ListCell *cell;

	check_sink(sink, sink->target.id != old->target.id);
	shard_advise(sink, old->shard);
	forget_removed_topics(sink);
	foreach (cell, sink->topics)
		if (!strings_contain(old->topics, lfirst(cell)))
			added = lappend(added, lfirst(cell));

	if (start_from != NULL && added == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("start_from applies only to topics that are being added"),
				errhint("Use lww.seek to move the sink in those that it has."));
	start_topics(sink, added, start_from ? start_from : "earliest");
	PG_RETURN_VOID();
}

Datum
lww_drop_sink(PG_FUNCTION_ARGS)
{
	sink_undefine(sink_from_call(fcinfo, ExclusiveLock));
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

	tombstone_table_restore_dependencies(&sink->target);

	/*
	 * Keys may belong to other workers now: their hashes change with their type, and those of an
	 * enum in a restore.  So all workers start from the same offsets.
	 */
	offsets_level(sink);
	sink_set_paused(sink, false);
	check_sink(sink_by_id(sink->id, NoLock), false);
	PG_RETURN_VOID();
}
