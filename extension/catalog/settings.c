/*
 * settings.c
 *		Refuses settings that are out of range, or do not go together.
 */
#include "postgres.h"

#include "catalog/server.h"
#include "catalog/settings.h"

/* Each is a condition on a row of lww.sink. */
static const struct
{
	const char *holds;
	const char *otherwise;
} rules[] = {
	{"max_parked >= 0", "max_parked must not be negative"},
	{"max_buffered >= 0", "max_buffered must not be negative"},
	{"workers BETWEEN 1 AND " CppAsString2(MAX_WORKERS),
	 "workers must be between 1 and " CppAsString2(MAX_WORKERS)},
	{"gap_timeout BETWEEN '0' AND '10 years'", "gap_timeout must be between 0 and 10 years"},
	{"merge_wait BETWEEN '0' AND '1 day'", "merge_wait must be between 0 and 1 day"},
	{"first_sequence >= 0", "first_sequence must not be negative"},
	{"mode = 'sequence' OR on_gap = 'wait' AND first_sequence = 1",
	 "on_gap and first_sequence need mode \"sequence\""},
	{"mode = 'append' OR merge_by IS NULL", "merge_by needs mode \"append\""},
	{"mode IN ('upsert', 'patch') OR envelope = 'plain'",
	 "envelope \"debezium\" needs mode \"upsert\" or \"patch\""},
	{"mode <> 'append' OR workers = 1 AND shard IS NULL",
	 "mode \"append\" has one worker and no shards"},
	{"mode <> 'append' OR deleted_when IS NULL AND soft_delete IS NULL",
	 "mode \"append\" has no deletes"},
	{"NOT EXISTS (SELECT FROM lww.sink o WHERE o.target_id = s.target_id AND (o.mode, o.soft_delete) IS DISTINCT FROM (s.mode, s.soft_delete))",
	 "the sinks of one table must agree on mode and soft_delete"},
	{"mode <> 'sequence' OR NOT EXISTS (SELECT FROM lww.sink o WHERE o.target_id = s.target_id AND o.id <> s.id)",
	 "in mode \"sequence\" a table has only one sink, which can read several topics"},
};

void
settings_check(const Sink *sink)
{
	for (size_t i = 0; i < lengthof(rules); i++)
		if (catalog_query(psprintf("SELECT FROM lww.sink s WHERE id = $1 AND (%s)", rules[i].holds),
						  arg_int4(sink->id))
				.count == 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("%s", rules[i].otherwise));
	if (sink->server == NULL
			? sink->topics != NIL
			: sink->topics == NIL && server_option(server_options(sink->server, sink->owner),
												   "schema.registry.url") == NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("server and topics must be given together"),
			errhint(
				"A sink that only lww.apply feeds needs a server only for its schema registry."));
}
