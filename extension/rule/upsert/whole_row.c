/*
 * whole_row.c
 *		The rule for whole rows: for each key, keep the greatest edit by (version, is a delete,
 *		place, content).
 */
#include "postgres.h"

#include "rule/upsert/tie.h"
#include "rule/upsert/whole_row.h"

static Outcome
apply_delete(const Layout *layout, KeyState *state, Edit *edit)
{
	const Row *incoming = &edit->row;
	int order = state->tombstone ? tombstone_compare(layout, incoming, state->tombstone) : 1;
	int row_order = state->row ? version_compare(layout, incoming, state->row) : 1;
	bool removes_row = state->row != NULL && layout->soft_delete < 0;

	if (row_order < 0)
		return OUTCOME_STALE;
	if (order <= 0 && !removes_row)
		return order == 0 ? OUTCOME_DUPLICATE : OUTCOME_STALE;

	if (order > 0)
		state->tombstone = row_order == 0 ? tie_of_delete(layout, edit, state->row) : incoming;
	if (removes_row)
		state->row = NULL;
	return OUTCOME_DELETED;
}

static Outcome
raise_row(const Layout *layout, KeyState *state, Edit *edit)
{
	const Row *stored = state->row;
	int order = stored ? version_compare(layout, &edit->row, stored) : 1;
	Verdict verdict = {stored == NULL ? OUTCOME_INSERTED : OUTCOME_UPDATED, &edit->row};

	if (order < 0)
		return OUTCOME_STALE;
	if (order == 0)
		verdict = tie_between_upserts(
			layout, edit, (Disputed){layout->tracked, layout->ntracked, stored, stored});
	state->row = verdict.write;
	return verdict.outcome;
}

/* A row that is only flagged as deleted holds the greatest upsert, even one that came late. */
static Outcome
apply_upsert(const Layout *layout, KeyState *state, Edit *edit)
{
	const Row *tombstone = state->tombstone;
	int order = tombstone ? tombstone_compare(layout, &edit->row, tombstone) : 1;
	Outcome outcome;

	if (order <= 0)
	{
		if (layout->soft_delete >= 0 && !is_erasure(layout, tombstone))
			raise_row(layout, state, edit);
		if (order == 0 && edit->tie == NULL)
			tie_with_tombstone(layout, edit, tombstone);
		return OUTCOME_TOMBSTONED;
	}
	outcome = raise_row(layout, state, edit);
	if (outcome == OUTCOME_STALE || outcome == OUTCOME_DUPLICATE || outcome == OUTCOME_TIE_LOST)
		return outcome;
	state->tombstone = NULL;
	return tombstone != NULL && layout->soft_delete >= 0 ? OUTCOME_INSERTED : outcome;
}

/*
 * A key without a row may have had a tombstone up to the horizon.  One that it has now proves
 * nothing, since a late delete may have left it after the purge.
 */
static bool
is_too_late(const Layout *layout, const Bounds *bounds, const KeyState *state, const Row *upsert)
{
	return state->row == NULL && is_at_or_below(layout, upsert, bounds->horizon) &&
		   !(state->tombstone != NULL && is_erasure(layout, state->tombstone));
}

Outcome
whole_row_fold(const Layout *layout, const Bounds *bounds, KeyState *state, Edit *edit)
{
	edit->fault = edit->tie = NULL;
	if (layout->version_is_offset &&
		strays_from_partition(layout, edit, state->row, state->tombstone))
		return OUTCOME_PARKED;
	if (is_at_or_below(layout, &edit->row, bounds->floor))
		return OUTCOME_STALE;
	if (edit_deletes(edit))
		return apply_delete(layout, state, edit);
	if (is_too_late(layout, bounds, state, &edit->row))
		return OUTCOME_PARKED;
	return apply_upsert(layout, state, edit);
}
