/*
 * offset_versions.c
 *		Protects a sink that uses Kafka's offsets as its versions.
 */
#include "postgres.h"

#include "pipeline/plan_cache.h"
#include "reader/offset_versions.h"

bool
offsets_are_versions(const Sink *sink)
{
	SinkPlan *plan = plan_open(sink, AccessShareLock);
	bool result = mapping_versions_by_offset(plan->mapping);

	plan_close(plan);
	return result;
}

void
offset_versions_refuse(const char *what)
{
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("%s", what),
		errdetail("So offsets, which are this sink's versions, no longer order a key's records."),
		errhint(
			"Rebuild the table from a topic in which each key has one partition: drop the sink with force => true, truncate the table, and create the sink again."));
}
