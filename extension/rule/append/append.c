/*
 * append.c
 *		Mode "append": inserts the records of a log, in the order in which they came.
 *
 * A log has no versions and no deletes.  Its key, if it has one, is the event id.
 */
#include "postgres.h"

#include "rule/probes.h"
#include "rule/rule.h"
#include "rule/runs.h"

/* The edits are sorted by key, so the index is read in order and a batch's own repeats meet. */
static void
find_duplicates(Writer *writer, Edit **sorted, int count, Probes probes)
{
	for (int i = 0; i < count; i++)
	{
		bool is_duplicate =
			i > 0 && key_compare(writer->layout, &sorted[i - 1]->row, &sorted[i]->row) == 0;

		if (!is_duplicate && !probes_may_skip(&probes))
		{
			is_duplicate = writer_fetch_row(writer, i) != NULL;
			probes_note(&probes, is_duplicate);
		}
		if (is_duplicate)
			sorted[i]->outcome = OUTCOME_DUPLICATE;
		writer_next_key(writer);
	}
}

static void
append_write(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count, bool expects_new_keys)
{
	bool has_ids = plan->layout->nkeys > 0;
	Edit **sorted = has_ids ? edits_sort_by_key(plan->layout, edits, count, RUN_BY_ARRIVAL) : edits;
	Writer *writer = writer_open(plan, bounds, sorted, count);

	for (int i = 0; i < count; i++)
		edits[i]->outcome = OUTCOME_INSERTED;
	if (has_ids)
		find_duplicates(writer, sorted, count, probes_begin(expects_new_keys));
	for (int i = 0; i < count; i++)
	{
		if (edits[i]->outcome != OUTCOME_INSERTED)
			continue;
		writer_write_row(writer, &(KeyState){0}, NULL, &(KeyState){&edits[i]->row});
		if (writer->table->suppressed)
			edits[i]->outcome = OUTCOME_SKIPPED;
		writer_next_key(writer);
	}
	writer_close(writer);
}

static bool
writes_whole_rows(const SinkPlan *plan)
{
	return true;
}

static const SettingCheck checks[] = {
	{"workers = 1 AND shard IS NULL", "mode \"append\" has one worker and no shards"},
	{"deleted_when IS NULL AND soft_delete IS NULL", "mode \"append\" has no deletes"},
	{0},
};

static const SettingCheck other_checks[] = {
	{"merge_by IS NULL", "merge_by needs mode \"append\""},
	{0},
};

const Rule append_rule = {
	.name = "append",
	.upsert_name = "append",
	.checks = checks,
	.other_checks = other_checks,
	.mapping = {.skips_deletes = true},
	.store_use = STORE_USE_INSERTS_ONLY,
	.write = append_write,
	.writes_whole_rows = writes_whole_rows,
};
