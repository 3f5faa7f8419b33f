/*
 * drop.c
 *		lww.drop_sink and DROP OWNED; and lww.forget_table, for what a table remembers after that.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/call.h"
#include "catalog/former_sinks.h"
#include "catalog/role.h"
#include "catalog/target_columns.h"
#include "catalog/target_define.h"
#include "catalog/tombstone_table.h"

PG_FUNCTION_INFO_V1(lww_drop_sink);
PG_FUNCTION_INFO_V1(lww_drop_owned);
PG_FUNCTION_INFO_V1(lww_forget_table);

static bool
has_rows_in(const Sink *sink, const char *table)
{
	return catalog_query(psprintf("SELECT FROM lww.%s WHERE sink_id = $1 LIMIT 1", table),
						 arg_int4(sink->id))
			   .count > 0;
}

static uint64
delete_rows_in(const Sink *sink, const char *table)
{
	return catalog_query(psprintf("DELETE FROM lww.%s WHERE sink_id = $1", table),
						 arg_int4(sink->id))
		.count;
}

pg_noreturn static void
refuse_drop(const Sink *sink, const char *what, const char *cure)
{
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("cannot drop sink \"%s\" while it has %s", sink->name, what),
		errhint(
			"%s To give them up, with all that its table remembers, run SELECT lww.drop_sink(%s, force => true);",
			cure, quote_literal_cstr(sink->name)));
}

/* Patches wait with the table, so any sink that stays can complete them. */
static void
check_nothing_is_pending(const Sink *sink, const Target *target)
{
	if (has_rows_in(sink, "parked_record"))
		refuse_drop(sink, "parked records", "See lww.parked, and use lww.retry or lww.discard.");
	if (has_rows_in(sink, "queued_record"))
		refuse_drop(sink, "buffered records",
					"See lww.gaps, and supply the missing records or use lww.skip_gap.");
	if (!target_has_other_sinks(target, sink->id) && tombstone_table_has_waiting_patches(target))
		refuse_drop(sink, "patches that wait for the rest of their rows",
					"Supply the missing columns, or create the table's next sink first.");
}

static void
drop_records(const Sink *sink)
{
	uint64 queued = delete_rows_in(sink, "queued_record");
	uint64 parked = delete_rows_in(sink, "parked_record");

	if (queued > 0)
		ereport(NOTICE,
				errmsg_plural("dropping %lld buffered record", "dropping %lld buffered records",
							  queued, (long long) queued));
	if (parked > 0)
		ereport(NOTICE, errmsg_plural("dropping %lld parked record", "dropping %lld parked records",
									  parked, (long long) parked));
}

/* With "force" its records go too, and what its table remembers unless that has other sinks. */
static void
sink_drop(const Sink *sink, bool force)
{
	static const char *const its_own[] = {"queue", "sink_offset", "sink_field", "sink_source",
										  "sink_counter"};
	Target target;

	target_lock(sink->target.relid);
	target = target_by_id(sink->target.id);
	if (force)
		drop_records(sink);
	else
	{
		check_nothing_is_pending(sink, &target);
		former_sink_leave_offsets(sink, offsets_load(sink->id, SLOWEST_WORKER));
		former_sink_leave_queues(sink);
	}
	target_columns_before_change(&target);
	sink_set_paused(sink, true);
	for (size_t i = 0; i < lengthof(its_own); i++)
		delete_rows_in(sink, its_own[i]);
	catalog_query("DELETE FROM lww.sink WHERE id = $1", arg_int4(sink->id));

	if (!force || target_has_other_sinks(&target, 0))
	{
		target_release(sink);
		return;
	}
	if (tombstone_table_has_rows(&target))
		ereport(NOTICE, errmsg("dropping the tombstones of table \"%s\" with its last sink",
							   get_rel_name(target.relid)));
	target_remove(&target);
}

Datum
lww_drop_sink(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_from_call(fcinfo, ExclusiveLock);

	sink_drop(sink, DatumGetBool(call_required(fcinfo, "force")));
	PG_RETURN_VOID();
}

/* After REASSIGN OWNED, which we cannot follow, the sink's table lives on and still needs it. */
static void
drop_with_table(const Sink *sink, List *roles)
{
	Oid relid = sink->target.relid;

	if (OidIsValid(relid) && !list_member_oid(roles, role_owner_of(relid)))
		ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("role \"%s\" owns sink \"%s\", whose table would stay",
					   GetUserNameFromId(sink->owner, false), sink->name),
				errhint("Drop the sink, or hand it over: SELECT lww.alter_sink(%s, owner => %s);",
						quote_literal_cstr(sink->name),
						quote_literal_cstr(
							quote_identifier(GetUserNameFromId(role_owner_of(relid), false)))));
	sink_drop(sink, true);
}

static void
drop_sinks_of(Oid role, List *roles)
{
	Arg owner = arg_datum(OIDOID, role);
	QueryRows rows =
		catalog_read_any_version("SELECT id FROM lww.sink WHERE owner = $1 ORDER BY id", &owner, 1);

	for (uint64 row = 0; row < rows.count; row++)
	{
		Sink *sink = sink_by_id(rows_int4(rows, row, "id"), ExclusiveLock);

		if (sink != NULL && sink->owner == role)
			drop_with_table(sink, roles);
	}
}

/* This runs before the statement, which will refuse a user who may not act for the roles. */
Datum
lww_drop_owned(PG_FUNCTION_ARGS)
{
	List *roles = NIL;
	ListCell *cell;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not called as an event trigger");
	foreach (cell,
			 castNode(DropOwnedStmt, ((EventTriggerData *) fcinfo->context)->parsetree)->roles)
	{
		roles = lappend_oid(roles, get_rolespec_oid(lfirst(cell), false));
		if (!has_privs_of_role(GetUserId(), llast_oid(roles)))
			PG_RETURN_VOID();
	}
	foreach (cell, roles)
		drop_sinks_of(lfirst_oid(cell), roles);
	PG_RETURN_VOID();
}

Datum
lww_forget_table(PG_FUNCTION_ARGS)
{
	Oid relid = DatumGetObjectId(call_required(fcinfo, "target"));
	const Target *target;

	target_check_owned(relid);
	target_lock(relid);
	target = target_of_table(relid);
	if (target == NULL)
		PG_RETURN_BOOL(false);
	if (target_has_other_sinks(target, 0))
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("table \"%s\" has a sink", get_rel_name(relid)),
				errhint("Drop its sinks first."));
	target_remove(target);
	PG_RETURN_BOOL(true);
}
