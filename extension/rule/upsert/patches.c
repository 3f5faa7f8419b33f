/*
 * patches.c
 *		Writes a run by the rule for partial rows.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "rule/rule.h"
#include "rule/upsert/patch_aside.h"
#include "rule/upsert/patches.h"
#include "store/buckets.h"

static bool
changes_row(const Layout *layout, Outcome outcome)
{
	if (outcome == OUTCOME_TOMBSTONED)
		return layout->soft_delete >= 0;
	return outcome != OUTCOME_STALE && outcome != OUTCOME_DUPLICATE &&
		   outcome != OUTCOME_TIE_LOST && outcome != OUTCOME_PARKED;
}

bool
patches_keep_tombstones(const SinkPlan *plan)
{
	return plan->rule->mapping.leaves_absent_alone || plan->layout->has_shared;
}

/* The versions of a row's columns, if that row is missing, and may be in a detached partition. */
static Jsonb *
writes_of_absent_row(const Layout *layout, const Row *row, const Aside *aside)
{
	return row == NULL && aside->partial != NULL && !patch_waits_aside(layout, aside) &&
				   get_rel_relkind(layout->relid) == RELKIND_PARTITIONED_TABLE
			   ? aside->partial
			   : NULL;
}

bool
patches_write_run(Writer *writer, const Omissions *omissions, Run run, const Row *row, Aside aside)
{
	const Layout *layout = writer->layout;
	PatchState state = patch_state_read(layout, row, &aside);
	Jsonb *absent = writes_of_absent_row(layout, row, &aside);
	KeyState wanted;

	/* A row that waits aside may have become complete by a change to the table. */
	bool row_changed = state.changed = row == NULL && patched_is_complete(layout, &state.patched);

	state.keeps_tombstone = patches_keep_tombstones(writer->plan);

	/* No record has supplied a column that has had no write, so the writer must keep its value. */
	if (row != NULL)
		memcpy(writer->stored->omitted, state.patched.row->omitted,
			   layout->ncolumns * sizeof(bool));
	for (int i = 0; i < run.count; i++)
	{
		run.edits[i]->outcome = by_column_fold(layout, writer->bounds, &state, run.edits[i]);
		row_changed |= changes_row(layout, run.edits[i]->outcome);
		if (row_changed && i < run.count - 1 && patched_is_complete(layout, &state.patched))
			writer_check_row(writer, &(KeyState){state.patched.row, state.tombstone},
							 state.was_emptied ? NULL : row);
	}
	if (!state.changed)
		return true;
	if (row != NULL && state.patched.row != NULL && layout->place >= 0)
		row_changed |= column_compare(layout, layout->place, row, state.patched.row) != 0;

	wanted = (KeyState){!patched_is_complete(layout, &state.patched) ? NULL
						: row_changed                                ? state.patched.row
																	 : row,
						state.tombstone};
	if (!writer_write_row(writer, &(KeyState){row, aside.tombstone}, state.was_emptied ? NULL : row,
						  &wanted))
		return false;
	if (writer->table->suppressed)
		return true;

	aside_set_tombstone(&aside, state.tombstone);
	patch_state_write(layout, &state, &aside);
	if (state.patched.row == NULL)
		aside.partial = absent;
	omissions_put_note(omissions, wanted.row != NULL ? state.patched.row : NULL, &aside);
	writer_write_aside(writer, &aside);
	return true;
}

typedef struct Admission
{
	const SinkPlan *plan;
	Bounds bounds;
	Omissions omissions;
} Admission;

static bool
admit_if_complete(const Layout *layout, const Aside *aside, void *arg)
{
	Admission *admission = arg;
	PatchState state;
	Writer *writer;

	if (!patch_waits_aside(layout, aside))
		return true;
	state = patch_state_read(layout, NULL, aside);
	if (!patched_is_complete(layout, &state.patched))
		return true;

	/* A sink may have been at the key since the scan began, so all is read again. */
	buckets_lock(layout, ALL_BUCKETS);
	writer = writer_open_key(admission->plan, &admission->bounds, aside->key);
	if (writer_fetch_row(writer, 0) == NULL)
		patches_write_run(writer, &admission->omissions, (Run){NULL}, NULL,
						  aside_fetch(writer->aside, 0));
	writer_close(writer);
	return true;
}

void
patches_admit(const SinkPlan *plan)
{
	Admission admission = {plan, bounds_load(plan->layout), omissions_load(plan, NULL, 0)};

	aside_scan(plan->layout, GetLatestSnapshot(), admit_if_complete, &admission);
}
