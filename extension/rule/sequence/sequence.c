/*
 * sequence.c
 *		Mode "sequence": each key's records are numbered deltas, and are applied in that order.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "rule/sequence/digests.h"
#include "rule/sequence/queue.h"
#include "rule/sequence/release.h"

static void
check_table(const Layout *layout)
{
	Oid type = layout->versions[0].type;

	if (layout->nversions > 1 || (type != INT2OID && type != INT4OID && type != INT8OID))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("mode \"sequence\" needs one version column, of an integer type"));
}

/* The greatest number is refused since the queue's ranges must be able to name the next one. */
static void
check_number(const Row *version, const void *arg)
{
	const SinkPlan *plan = arg;
	int64 number = sequence_number(plan->layout, version);

	if (number < plan->sink->first_sequence || number == PG_INT64_MAX)
		ereport(
			ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("sequence number " INT64_FORMAT " is out of range", number),
			errhint("The sink's first_sequence is " INT64_FORMAT ".", plan->sink->first_sequence));
}

static bool
forget(const SinkPlan *plan, const Row *key)
{
	bool had_digests = digests_forget(plan, key);

	return queue_forget(plan, key) || had_digests;
}

static const SettingCheck checks[] = {
	{"NOT EXISTS (SELECT FROM lww.sink o WHERE o.target_id = s.target_id AND o.id <> s.id)",
	 "in mode \"sequence\" a table has only one sink, which can read several topics"},
	{0},
};

static const SettingCheck other_checks[] = {
	{"on_gap = 'wait' AND first_sequence = 1", "on_gap and first_sequence need mode \"sequence\""},
	{0},
};

const Rule sequence_rule = {
	.name = "sequence",
	.upsert_name = "delta",
	.has_versions = true,
	.checks = checks,
	.other_checks = other_checks,
	.commands = COMMAND_FORGET | COMMAND_PURGE,
	.mapping = {.leaves_absent_alone = true, .takes_deltas = true, .check_version = check_number},
	.check_table = check_table,
	.write = deltas_write,
	.keep_early = release_after_queueing,
	.skip_gap = release_after_skipping_gap,
	.give_up_on = release_after_giving_up,
	.forget = forget,
};
