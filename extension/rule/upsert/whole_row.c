/*
 * whole_row.c
 *		The rule for whole rows: for each key, keep the greatest edit by (version, is a delete,
 *		content).
 */
#include "postgres.h"

#include "rule/upsert/whole_row.h"

static int
content_compare(const Layout *layout, const Row *a, const Row *b)
{
	int order = 0;

	for (int i = 0; order == 0 && i < layout->ntracked; i++)
		order = column_rank(layout, layout->tracked[i], a, b);
	return order;
}

static Outcome
apply_delete(const Layout *layout, KeyState *state, const Row *incoming)
{
	int order = state->tombstone ? tombstone_compare(layout, incoming, state->tombstone) : 1;
	bool removes_row = state->row != NULL && layout->soft_delete < 0;

	if (state->row != NULL && version_compare(layout, incoming, state->row) < 0)
		return OUTCOME_STALE;
	if (order <= 0 && !removes_row)
		return order == 0 ? OUTCOME_DUPLICATE : OUTCOME_STALE;
	if (order > 0)
		state->tombstone = incoming;
	if (removes_row)
		state->row = NULL;
	return OUTCOME_DELETED;
}

static Outcome
raise_row(const Layout *layout, KeyState *state, const Edit *edit)
{
	const Row *incoming = &edit->row;
	int order = state->row ? version_compare(layout, incoming, state->row) : 1;
	Outcome outcome = state->row == NULL ? OUTCOME_INSERTED
					  : order > 0        ? OUTCOME_UPDATED
										 : OUTCOME_TIE_WON;

	if (order < 0)
		return OUTCOME_STALE;
	if (order == 0 && (order = content_compare(layout, incoming, state->row)) == 0)
		return OUTCOME_DUPLICATE;
	if (order < 0 && !edit->overwrites)
		return OUTCOME_TIE_LOST;
	state->row = incoming;
	return outcome;
}

/* A row that is only flagged as deleted holds the greatest upsert, even one that came late. */
static Outcome
apply_upsert(const Layout *layout, KeyState *state, const Edit *edit)
{
	const Row *incoming = &edit->row;
	const Row *tombstone = state->tombstone;
	Outcome outcome;

	if (tombstone != NULL && tombstone_compare(layout, incoming, tombstone) <= 0)
	{
		if (layout->soft_delete >= 0 && !is_erasure(layout, tombstone))
			raise_row(layout, state, edit);
		return OUTCOME_TOMBSTONED;
	}
	outcome = raise_row(layout, state, edit);
	if (state->row != incoming)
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
whole_row_fold(const Layout *layout, const Bounds *bounds, KeyState *state, const Edit *edit)
{
	if (is_at_or_below(layout, &edit->row, bounds->floor))
		return OUTCOME_STALE;
	if (edit_deletes(edit))
		return apply_delete(layout, state, &edit->row);
	if (is_too_late(layout, bounds, state, &edit->row))
		return OUTCOME_PARKED;
	return apply_upsert(layout, state, edit);
}
