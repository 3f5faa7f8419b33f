/*
 * run_patches.c
 *		Runs that go by the rule for partial records, and the key updates that need it.
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "merge/bounds.h"
#include "merge/patch_memo.h"
#include "merge/run.h"

typedef struct Clearing
{
	Merge *merge;
	const Change *version;
} Clearing;

/* Fails as run_write_row does. */
bool
run_merge_patches(Merge *merge, Change **run, int count, const Change *row, Memo memo)
{
	const Layout *layout = merge->layout;
	PatchState state = patch_state_read(layout, row, &memo);
	bool row_changed = false;
	KeyState wanted;

	for (int i = 0; i < count; i++)
	{
		Outcome outcome = run[i]->outcome = patch_apply(layout, merge->bounds, &state, run[i]);

		row_changed |= outcome == OUTCOME_TOMBSTONED
						   ? layout->mark >= 0
						   : outcome != OUTCOME_STALE && outcome != OUTCOME_DUPLICATE &&
								 outcome != OUTCOME_TIE_LOST && outcome != OUTCOME_PARKED;
	}
	if (!state.changed)
		return true;

	wanted = (KeyState){!merged_is_complete(layout, &state.merged) ? NULL
						: row_changed                              ? state.merged.row
																   : row,
						state.tombstone};
	if (!run_write_row(merge, &(KeyState){row, memo.tombstone}, state.was_emptied ? NULL : row,
					   &wanted))
		return false;
	if (merge->table->suppressed)
		return true;

	memo_set_tombstone(&memo, state.tombstone);
	patch_state_write(layout, &state, &memo);
	tombstones_replace(merge->tombstones, &memo);
	if ((memo.partial != NULL || memo.moved != NULL) && !merge->bounds->any_partial)
		bounds_note_partial(layout, merge->bounds);
	return true;
}

/* The change with what it lacks filled in, as far as the old key's row had it. */
static Change *
complete_from(const Layout *layout, const Change *change, const Move *move)
{
	Change *completed = change_copy(layout, change);

	for (int column = 0; column < layout->ncolumns; column++)
	{
		if (!change->unwritten[column] || move->values.versions[column] == NULL)
			continue;
		change_set(
			completed, column,
			(NullableDatum){move->values.row->values[column], move->values.row->nulls[column]});
		completed->unwritten[column] = false;
	}
	return completed;
}

/*
 * The second half of a key update.  The first half has put the row's values aside, under the
 * old key; until it has, that row may not be up to date, and is not used.
 */
void
run_merge_arrival(Merge *merge, Change *change)
{
	const Layout *layout = merge->layout;
	List *moves = moves_read(layout, tombstones_fetch(merge->tombstones, change->old_key).moved);
	Move *move = patch_find_move(layout, moves, change);
	Change *completed = move != NULL ? complete_from(layout, change, move) : change;
	Memo memo;

	run_merge(merge, &completed, 1);
	change->outcome = completed->outcome;
	change->awaits_values = completed->awaits_values;
	if (move == NULL || change->outcome == OUTCOME_PARKED)
		return;

	tombstones_refresh(merge->tombstones);
	memo = tombstones_fetch(merge->tombstones, change->old_key);
	memo.moved = moves_write(layout, list_delete_ptr(moves, move));
	tombstones_replace(merge->tombstones, &memo);
}

static bool
clear_partial_row(const Layout *layout, const Memo *memo, void *arg)
{
	const Clearing *clearing = arg;
	Change *truncate;

	if (memo->partial == NULL)
		return true;
	truncate = change_copy(layout, memo->key);
	truncate->is_delete = truncate->is_truncate = true;
	for (int i = 0; i < layout->nversions; i++)
		change_set(truncate, layout->versions[i].column,
				   (NullableDatum){clearing->version->values[layout->versions[i].column], false});
	run_merge(clearing->merge, &truncate, 1);
	return true;
}

/* A row above a truncate loses the columns that are not. */
void
run_clear_partial_rows(Merge *merge, const Change *version)
{
	Bounds *bounds = merge->bounds;

	if (!bounds->any_partial)
		return;
	merge->bounds = &(Bounds){.any_partial = true};
	tombstones_scan(merge->layout, GetLatestSnapshot(), clear_partial_row,
					&(Clearing){merge, version});
	merge->bounds = bounds;
}
