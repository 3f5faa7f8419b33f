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
	uint64 rows_deleted;
} Clearing;

static bool
changes_row(const Layout *layout, Outcome outcome)
{
	if (outcome == OUTCOME_TOMBSTONED)
		return layout->mark >= 0;
	return outcome != OUTCOME_STALE && outcome != OUTCOME_DUPLICATE &&
		   outcome != OUTCOME_TIE_LOST && outcome != OUTCOME_PARKED;
}

/* Fails as run_write_row does. */
bool
run_merge_patches(Merge *merge, Change **run, int count, const Change *row, Memo memo)
{
	const Layout *layout = merge->layout;
	PatchState state = patch_state_read(layout, row, &memo);
	KeyState wanted;

	/* A row that waits aside may have become complete by a change to the table. */
	bool row_changed = state.changed = row == NULL && merged_is_complete(layout, &state.merged);

	for (int i = 0; i < count; i++)
	{
		run[i]->outcome = patch_apply(layout, merge->bounds, &state, run[i]);
		row_changed |= changes_row(layout, run[i]->outcome);
		if (row_changed && i < count - 1 && merged_is_complete(layout, &state.merged))
			run_check_row(merge, &(KeyState){state.merged.row, state.tombstone},
						  state.was_emptied ? NULL : row);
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
complete_from(const Layout *layout, const Change *change, const Moves *moves, const Move *move)
{
	Change *completed = change_copy(layout, change);

	for (int column = 0; column < layout->ncolumns; column++)
	{
		if (!change->unwritten[column] || !move_has_value(layout, moves, move, column))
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
	Moves moves = moves_read(layout, tombstones_fetch(merge->tombstones, change->old_key).moved);
	Move *move = patch_find_move(layout, &moves, change);
	Change *completed = move != NULL ? complete_from(layout, change, &moves, move) : change;
	Memo memo;

	run_merge(merge, &completed, 1);
	change->outcome = completed->outcome;
	change->awaits_values = completed->awaits_values;
	if (move == NULL || change->outcome == OUTCOME_PARKED)
		return;

	tombstones_refresh(merge->tombstones);
	memo = tombstones_fetch(merge->tombstones, change->old_key);
	moves.outgoing = list_delete_ptr(moves.outgoing, move);
	memo.moved = moves_write(layout, &moves);
	tombstones_replace(merge->tombstones, &memo);
}

static bool
clear_partial_row(const Layout *layout, const Memo *memo, void *arg)
{
	Clearing *clearing = arg;
	Merge *merge = clearing->merge;
	Change *truncate;
	bool had_row;

	if (memo->partial == NULL)
		return true;
	truncate = change_copy(layout, memo->key);
	truncate->is_delete = truncate->is_truncate = true;
	for (int i = 0; i < layout->nversions; i++)
		change_set(truncate, layout->versions[i].column,
				   (NullableDatum){clearing->version->values[layout->versions[i].column], false});
	had_row = run_fetch_row(merge, truncate) != NULL;
	run_merge(merge, &truncate, 1);
	if (had_row && truncate->outcome == OUTCOME_DELETED)
	{
		merge->table->refresh(merge->table);
		clearing->rows_deleted += run_fetch_row(merge, truncate) == NULL;
	}
	return true;
}

/* A row above a truncate loses the columns that are not.  Returns how many left the table. */
uint64
run_clear_partial_rows(Merge *merge, const Change *version)
{
	Bounds *bounds = merge->bounds;
	Clearing clearing = {merge, version};

	if (!bounds->any_partial)
		return 0;
	merge->bounds = &(Bounds){.any_partial = true};
	tombstones_scan(merge->layout, GetLatestSnapshot(), clear_partial_row, &clearing);
	merge->bounds = bounds;
	return clearing.rows_deleted;
}
