/*
 * ddl.c
 *		Event triggers that keep the catalog true while users change their tables.
 */
#include "postgres.h"

#include "commands/event_trigger.h"

#include "catalog/sink.h"

PG_FUNCTION_INFO_V1(lww_follow_drop);
PG_FUNCTION_INFO_V1(lww_follow_alter);

/*
 * A regclass that outlived its table could come to mean another, so it is cleared.  The sinks
 * are not locked, which would invert the lock order; the table's lock already keeps them out.
 */
Datum
lww_follow_drop(PG_FUNCTION_ARGS)
{
	Rows rows;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not called as an event trigger");

	rows = catalog_run(
		"WITH dropped AS (SELECT array_agg(objid::regclass) AS tables"
		" FROM pg_event_trigger_dropped_objects() WHERE object_type = 'table'),"
		" changed AS (UPDATE lww.target SET"
		"  relation = CASE WHEN relation <> ALL (tables) THEN relation END,"
		"  tombstones = CASE WHEN tombstones <> ALL (tables) THEN tombstones END"
		"  FROM dropped WHERE relation = ANY (tables) OR tombstones = ANY (tables) RETURNING id)"
		" SELECT s.id FROM lww.sink s JOIN changed ON changed.id = s.target_id",
		NULL, 0);

	for (uint64 row = 0; row < rows.count; row++)
	{
		Sink *sink = sink_by_id(rows_int4(rows, row, "id"), NoLock);

		if (sink == NULL)
			continue;
		sink_set_failed(
			sink,
			OidIsValid(sink->target.relid)
				? "the tombstone table has been dropped. Drop the sink, and create it again."
				: "the target table has been dropped. Drop the sink, or give it another target.");
		ereport(NOTICE, errmsg("sink \"%s\" has lost its table, and stops", sink->name));
	}
	PG_RETURN_VOID();
}

static void
follow_owners(void)
{
	Rows rows = catalog_run(
		"SELECT format('ALTER TABLE %s OWNER TO %s', t.tombstones, c.relowner::regrole) AS statement"
		" FROM lww.target t JOIN pg_class c ON c.oid = t.relation JOIN pg_class d ON d.oid = t.tombstones"
		" WHERE c.relowner <> d.relowner AND c.oid IN (SELECT objid FROM pg_event_trigger_ddl_commands())",
		NULL, 0);

	for (uint64 row = 0; row < rows.count; row++)
		catalog_utility(rows_text(rows, row, "statement"));
}

Datum
lww_follow_alter(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not called as an event trigger");
	follow_owners();
	PG_RETURN_VOID();
}
