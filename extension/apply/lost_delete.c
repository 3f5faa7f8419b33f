/*
 * lost_delete.c
 *		Notices a Debezium delete that compaction has replaced with the null that follows it.
 *
 * The null has no position, so it cannot delete anything.  But if the record before it is gone
 * and its key still has a row, someone should know.
 */
#include "postgres.h"

#include "apply/lost_delete.h"

typedef struct Lookup
{
	SinkPlan *plan;
	const Record *record;
	int options;
	bool has_row;
} Lookup;

static Fault lost_delete = {
	FAULT_BAD,
	ERRCODE_DATA_EXCEPTION,
	"compaction has removed the delete before this null, and the key still has a row. If the source has none, remove it with lww.forget. To prevent this, set the connector's tombstones.on.delete to false.",
};

/* Only the key's own worker knows whether it has missed the delete. */
static void
look_up(void *arg)
{
	Lookup *lookup = arg;
	int level = guc_pin_conversion();
	Change *key = mapping_key(lookup->plan->mapping, lookup->record);

	guc_restore(level);
	lookup->has_row = !batch_key_is_foreign(lookup->plan, lookup->options, key) &&
					  merge_has_row(lookup->plan->merger, key);
}

void
lost_deletes_blame(SinkPlan *plan, const Record *records, Verdict *verdicts, int count, int options,
				   Counts *counts)
{
	for (int i = 0; plan->sink->is_debezium && i < count; i++)
	{
		Lookup lookup = {plan, &records[i], options};

		if (!records[i].follows_gap || records[i].value.data != NULL ||
			verdicts[i].outcome != OUTCOME_SKIPPED)
			continue;
		if (!try_reading(look_up, &lookup) || !lookup.has_row)
			continue;
		if (options & BATCH_RAISE)
			ereport(ERROR, errcode(lost_delete.sqlstate), errmsg("%s", lost_delete.reason),
					errcontext("%s", record_describe(&records[i], plan->sink->name)));
		counts->of[OUTCOME_SKIPPED] -= !verdicts[i].is_foreign;
		verdicts[i] = (Verdict){OUTCOME_PARKED, &lost_delete};
		counts->of[OUTCOME_PARKED]++;
	}
}
