/*
 * upsert.c
 *		Modes "upsert" and "patch": the table shows the greatest write of each key.
 *
 * They are one rule, and store the same things.  They differ only in what an absent field means.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "rule/upsert/compare.h"
#include "rule/upsert/key_change.h"
#include "rule/upsert/patches.h"
#include "rule/upsert/row_writes.h"
#include "rule/upsert/tie.h"
#include "rule/upsert/truncate.h"
#include "rule/upsert/upserts.h"

static const Fault too_late = {
	FAULT_TOO_LATE,
	ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
	"version is at or below that of a purged tombstone, so the row may have been deleted since. If it has not, apply it with force => true.",
};

static const Fault awaits_old_key = {
	FAULT_WAITING,
	ERRCODE_NO_DATA_FOUND,
	"the row's key has changed, and its unchanged large values are not in the record. They come from the old key's row, once that and its delete have been read. If they never will be, set REPLICA IDENTITY FULL on the source table and snapshot the row again.",
};

static bool
spans_keys(const Edit *edit)
{
	return edit->action == ACTION_TRUNCATE || edit->old_key != NULL;
}

/* An edit that is about more than one key is never sorted past another: the batch is cut there. */
static void
upsert_write(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count, bool expects_new_keys)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww upserts", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);

	for (int first = 0, end; first < count; first = end, MemoryContextReset(context))
	{
		end = first + 1;
		while (!spans_keys(edits[first]) && end < count && !spans_keys(edits[end]))
			end++;
		if (edits[first]->action == ACTION_TRUNCATE)
			truncate_write(plan, bounds, edits[first]);
		else if (edits[first]->old_key != NULL)
			key_change_write(plan, bounds, edits[first]);
		else
			upserts_write(plan, bounds, edits + first, end - first, expects_new_keys);
	}
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);

	for (int i = 0; i < count; i++)
		if (edits[i]->outcome == OUTCOME_PARKED && edits[i]->fault == NULL)
			edits[i]->fault = edits[i]->awaits_old_key ? &awaits_old_key : &too_late;
}

static bool
writes_whole_rows(const SinkPlan *plan)
{
	return !plan->meets_patches;
}

#define GREATEST_WRITE_WINS                                                                        \
	.upsert_name = "upsert", .has_versions = true, .versions_can_be_global = true,                 \
	.merges_columns = true,                                                                        \
	.commands = COMMAND_BACKFILL | COMMAND_FORGET | COMMAND_OVERWRITE | COMMAND_PURGE |            \
				COMMAND_SET_FLOOR | COMMAND_VERIFY,                                                \
	.write = upsert_write, .settles_tie = settles_tie, .writes_whole_rows = writes_whole_rows,     \
	.split_row = row_writes, .clear_through = truncate_clear_through,                              \
	.begin_comparison = comparison_begin, .admit_rows = patches_admit,                             \
	.clear_missed = truncate_clear_missed

extern const Rule patch_rule;

const Rule upsert_rule = {
	GREATEST_WRITE_WINS,
	.name = "upsert",
	.alternative = &patch_rule,
};

const Rule patch_rule = {
	GREATEST_WRITE_WINS,
	.name = "patch",
	.alternative = &upsert_rule,
	.mapping = {.leaves_absent_alone = true},
};
