/*
 * dependencies.c
 *		Keeps a sink's owner and its server from being dropped, and follows a renamed server.
 *
 * A sink is only a row, and PostgreSQL's dependencies are between objects.  For a server an event
 * trigger can make up for that, but DROP ROLE fires none, and may run in another database.  So each
 * sink has an entry in pg_shdepend, from the column lww.sink.owner to its owner.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/ddl.h"
#include "catalog/dependencies.h"
#include "catalog/tombstone_table.h"

PG_FUNCTION_INFO_V1(lww_record_dependencies);
PG_FUNCTION_INFO_V1(lww_guard_servers);
PG_FUNCTION_INFO_V1(lww_follow_server);

#define ENTRIES_OF_ROLE                                                                            \
	"pg_shdepend WHERE (refclassid, refobjid) = ('pg_authid'::regclass, $1)"                       \
	" AND (classid, objid) = ('pg_class'::regclass, 'lww.sink'::regclass) AND objsubid > 0"        \
	" AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())"

#define MISSING_ENTRIES                                                                            \
	"(SELECT count(*) - (SELECT count(*) FROM " ENTRIES_OF_ROLE ") FROM lww.sink WHERE owner = $1)"

/* A sink that has lost its table reads nothing more.  So pg_restore --clean can drop its server. */
#define SINKS_OF_DROPPED_SERVERS                                                                                     \
	"SELECT s.name, s.server FROM lww.sink s JOIN lww.target t ON t.id = s.target_id"                                \
	" JOIN pg_event_trigger_dropped_objects() ON object_type = 'server' AND address_names[1] = server COLLATE \"C\"" \
	" WHERE relation <> 0::oid ORDER BY s.id"

/* This locks the role, and raises if it has been dropped meanwhile. */
static void
add_entry(Oid role)
{
	Oid sinks = catalog_relid("sink");
	Oid *members = palloc(sizeof(Oid));

	members[0] = role;
	updateAclDependencies(RelationRelationId, sinks, get_attnum(sinks, "owner"), InvalidOid, 0,
						  NULL, 1, members);
	CommandCounterIncrement();
}

/* A role's entries are all alike, so we take those that no other transaction has taken. */
static void
remove_spare_entries(Oid role)
{
	catalog_query(
		"DELETE FROM pg_shdepend WHERE ctid = ANY (ARRAY(SELECT ctid FROM " ENTRIES_OF_ROLE
		" LIMIT greatest(-" MISSING_ENTRIES ", 0) FOR UPDATE SKIP LOCKED))",
		arg_datum(OIDOID, role));
}

/* A role that came with the cluster needs no entry, and gets none. */
void
dependencies_restore(const Sink *sink)
{
	QueryRows rows =
		catalog_query("SELECT " MISSING_ENTRIES " AS missing", arg_datum(OIDOID, sink->owner));

	tombstone_table_restore_dependencies(&sink->target);
	if (GetUserNameFromId(sink->owner, true) != NULL && sink->owner >= FirstUnpinnedObjectId)
		for (int64 i = 0; i < rows_int8(rows, 0, "missing"); i++)
			add_entry(sink->owner);
}

static Oid
oid_in(const TriggerData *trigger, HeapTuple row, const char *column)
{
	TupleDesc desc = RelationGetDescr(trigger->tg_relation);
	bool isnull;

	return DatumGetObjectId(SPI_getbinval(row, desc, SPI_fnumber(desc, column), &isnull));
}

static void
follow_sink(const TriggerData *trigger)
{
	HeapTuple new_row =
		TRIGGER_FIRED_BY_INSERT(trigger->tg_event) ? trigger->tg_trigtuple : trigger->tg_newtuple;

	if (!TRIGGER_FIRED_BY_DELETE(trigger->tg_event))
		add_entry(oid_in(trigger, new_row, "owner"));
	if (!TRIGGER_FIRED_BY_INSERT(trigger->tg_event))
		remove_spare_entries(oid_in(trigger, trigger->tg_trigtuple, "owner"));
}

/* Anyone can put a trigger function on a table of their own. */
Datum
lww_record_dependencies(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = (TriggerData *) fcinfo->context;
	Oid relid = CALLED_AS_TRIGGER(fcinfo) ? RelationGetRelid(trigger->tg_relation) : InvalidOid;

	if (relid == catalog_relid("sink"))
		follow_sink(trigger);
	else if (relid == catalog_relid("target"))
		tombstone_table_restore_dependencies(
			&(Target){.relid = oid_in(trigger, trigger->tg_trigtuple, "relation"),
					  .tombstones = oid_in(trigger, trigger->tg_trigtuple, "tombstones")});
	else
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("lww.record_dependencies is only for the extension's own tables"));
	return PointerGetDatum(NULL);
}

/* This runs after lww_follow_drop, whose name sorts first.  DROP EXTENSION drops them both. */
Datum
lww_guard_servers(PG_FUNCTION_ARGS)
{
	QueryRows rows;

	if (!ddl_can_follow(fcinfo, SINKS_OF_DROPPED_SERVERS))
		PG_RETURN_VOID();
	rows = catalog_run(SINKS_OF_DROPPED_SERVERS, NULL, 0);
	if (rows.count > 0)
		ereport(
			ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
			errmsg("cannot drop server \"%s\" because sink \"%s\" uses it",
				   rows_text(rows, 0, "server"), rows_text(rows, 0, "name")),
			errhint(
				"Drop the sink, or give it another server with lww.alter_sink. To change a server's options, use ALTER SERVER."));
	PG_RETURN_VOID();
}

Datum
lww_follow_server(PG_FUNCTION_ARGS)
{
	RenameStmt *rename;
	QueryRows rows;

	if (!ddl_can_follow(fcinfo, "SELECT FROM lww.sink WHERE server NOT IN"
								" (SELECT srvname::text FROM pg_foreign_server)"))
		PG_RETURN_VOID();
	rename = (RenameStmt *) ((EventTriggerData *) fcinfo->context)->parsetree;
	if (!IsA(rename, RenameStmt))
		PG_RETURN_VOID();

	catalog_query("UPDATE lww.former_sink SET server = $2 WHERE server = $1",
				  arg_text(strVal(rename->object)), arg_text(rename->newname));
	rows = catalog_query("SELECT id FROM lww.sink WHERE server = $1 ORDER BY id",
						 arg_text(strVal(rename->object)));
	for (uint64 row = 0; row < rows.count; row++)
	{
		Sink *sink = sink_by_id(rows_int4(rows, row, "id"), ExclusiveLock);

		if (sink == NULL)
			continue;
		catalog_query("UPDATE lww.sink SET server = $3 WHERE id = $1 AND server = $2",
					  arg_int4(sink->id), arg_text(strVal(rename->object)),
					  arg_text(rename->newname));
		sink_touch(sink);
	}
	PG_RETURN_VOID();
}
