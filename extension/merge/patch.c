/*
 * patch.c
 *		The rule for partial records: each column keeps its greatest write above the tombstone.
 *
 * One version for the row would not do.  After a whole record at 1 and a patch at 3, a whole
 * record at 2 is older than the row, and yet it is the newest for what the patch left out.
 */
#include "postgres.h"

#include "merge/patch.h"

static void
clear_column(const Layout *layout, Merged *merged, int column)
{
	merged->versions[column] = NULL;
	change_set_unwritten(layout, merged->row, column);
}

static void
write_column(Merged *merged, int column, const Change *from, const Change *version)
{
	merged->versions[column] = version;
	change_set(merged->row, column, (NullableDatum){from->values[column], from->nulls[column]});
	merged->row->omitted[column] = from->omitted[column];
	merged->row->unwritten[column] = false;
}

static void
begin_row(const Layout *layout, Merged *merged)
{
	merged->row = change_create(layout);
	for (int i = 0; i < layout->nmapped; i++)
		clear_column(layout, merged, layout->mapped[i]);
}

Merged
merged_create(const Layout *layout, const Change *row)
{
	Merged merged = {NULL, palloc0(layout->ncolumns * sizeof(Change *))};

	if (row != NULL)
		begin_row(layout, &merged);
	for (int i = 0; row != NULL && i < layout->nmapped; i++)
		write_column(&merged, layout->mapped[i], row, row);
	return merged;
}

static Merged
merged_copy(const Layout *layout, const Merged *merged)
{
	Merged copy = merged_create(layout, merged->row);

	memcpy(copy.versions, merged->versions, layout->ncolumns * sizeof(Change *));
	return copy;
}

bool
merged_is_complete(const Layout *layout, const Merged *merged)
{
	for (int i = 0; merged->row != NULL && i < layout->nmapped; i++)
	{
		int column = layout->mapped[i];

		if (merged->versions[column] == NULL && layout->columns[column].is_required &&
			merged->row->nulls[column] && !merged->row->omitted[column])
			return false;
	}
	return merged->row != NULL;
}

bool
merged_is_whole(const Layout *layout, const Merged *merged)
{
	for (int i = 0; merged->row != NULL && has_version(layout, merged->row) && i < layout->nmapped;
		 i++)
	{
		const Change *version = merged->versions[layout->mapped[i]];

		if (version == NULL || version_compare(layout, merged->row, version) != 0)
			return false;
	}
	return true;
}

/* The outcome is the most that any column did. */
static Outcome
fold(const Layout *layout, Merged *merged, const Change *incoming)
{
	Outcome outcome = merged->row && version_compare(layout, incoming, merged->row) < 0
						  ? OUTCOME_STALE
						  : OUTCOME_DUPLICATE;

	if (merged->row == NULL)
		begin_row(layout, merged);
	for (int i = 0; i < layout->nmapped; i++)
	{
		int column = layout->mapped[i];
		int order = merged->versions[column]
						? version_compare(layout, incoming, merged->versions[column])
						: 1;

		if (incoming->unwritten[column] || order < 0)
			continue;
		if (order > 0)
			outcome = OUTCOME_UPDATED;
		else if ((order = column_compare(layout, column, incoming, merged->row)) > 0 ||
				 (order < 0 && incoming->overwrites))
			outcome = outcome == OUTCOME_UPDATED ? outcome : OUTCOME_TIE_WON;
		else
		{
			outcome = order < 0 && outcome == OUTCOME_DUPLICATE ? OUTCOME_TIE_LOST : outcome;
			continue;
		}
		write_column(merged, column, incoming, incoming);
	}
	return outcome;
}

static bool
is_blocked(const Layout *layout, const PatchState *state, const Change *change)
{
	return state->tombstone != NULL && version_compare(layout, change, state->tombstone) <= 0;
}

/* Would a column that the change lacks have been written, if it had it? */
static bool
lacks_what_counts(const Layout *layout, const Merged *merged, const Change *change)
{
	for (int column = 0; column < layout->ncolumns; column++)
		if (change->unwritten[column] &&
			(merged->versions[column] == NULL ||
			 version_compare(layout, change, merged->versions[column]) > 0))
			return true;
	return false;
}

/* The second half of a key update is the only record that will ever bring its values. */
static bool
must_wait(const Layout *layout, const PatchState *state, const Change *change)
{
	ListCell *cell;

	if (change->old_key == NULL)
		return false;
	foreach (cell, state->moves.outgoing)
		if (version_compare(layout, change, ((Move *) lfirst(cell))->version) < 0 &&
			lacks_what_counts(layout, &((Move *) lfirst(cell))->values, change))
			return true;
	return (layout->mark >= 0 ? state->tombstone == NULL || !is_erasure(layout, state->tombstone)
							  : !is_blocked(layout, state, change)) &&
		   lacks_what_counts(layout, &state->merged, change);
}

/* A purged tombstone may have cleared a column that has no write, as well as a whole row. */
static bool
is_too_late(const Layout *layout, const Bounds *bounds, const PatchState *state,
			const Change *change)
{
	if (!is_at_or_below(layout, change, bounds->horizon) ||
		(state->tombstone != NULL && is_erasure(layout, state->tombstone)))
		return false;
	for (int i = 0; i < layout->nmapped; i++)
		if (state->merged.versions[layout->mapped[i]] == NULL &&
			!change->unwritten[layout->mapped[i]])
			return true;
	return false;
}

static bool
wrote(Outcome outcome)
{
	return outcome == OUTCOME_UPDATED || outcome == OUTCOME_TIE_WON;
}

static Outcome
apply_upsert(const Layout *layout, PatchState *state, const Change *incoming)
{
	bool was_live = merged_is_complete(layout, &state->merged) &&
					(layout->mark < 0 || state->tombstone == NULL);
	bool blocked = is_blocked(layout, state, incoming);
	Outcome outcome = OUTCOME_TOMBSTONED;
	ListCell *cell;

	/* The row that has moved on may not have had this write yet. */
	foreach (cell, state->moves.outgoing)
		if (version_compare(layout, incoming, ((Move *) lfirst(cell))->version) < 0)
			state->changed |= wrote(fold(layout, &((Move *) lfirst(cell))->values, incoming));

	if (!blocked || (layout->mark >= 0 && !is_erasure(layout, state->tombstone)))
		outcome = fold(layout, &state->merged, incoming);
	state->changed |= wrote(outcome);
	if (blocked || !wrote(outcome))
		return blocked ? OUTCOME_TOMBSTONED : outcome;
	if (layout->mark >= 0)
		state->tombstone = NULL;
	if (!merged_is_complete(layout, &state->merged))
		return OUTCOME_BUFFERED;
	return was_live ? outcome : OUTCOME_INSERTED;
}

/* Returns whether any column had a write at or below the delete. */
static bool
clear_columns(const Layout *layout, Merged *merged, const Change *delete)
{
	bool any = false;

	for (int i = 0; merged->row != NULL && i < layout->nmapped; i++)
	{
		const Change *version = merged->versions[layout->mapped[i]];

		if (version == NULL || version_compare(layout, delete, version) < 0)
			continue;
		clear_column(layout, merged, layout->mapped[i]);
		any = true;
	}
	if (any && merged->versions[layout->keys[0].column] == NULL)
		merged->row = NULL;
	return any;
}

static Outcome
apply_delete(const Layout *layout, PatchState *state, const Change *incoming)
{
	Merged *merged = &state->merged;
	int order = state->tombstone ? version_compare(layout, incoming, state->tombstone) : 1;
	bool ends_row = merged->row == NULL || version_compare(layout, incoming, merged->row) >= 0;
	bool is_soft = layout->mark >= 0 && !incoming->is_truncate;
	bool cleared;

	if (order > 0 && ends_row && incoming->moves_row)
	{
		Move *move = palloc(sizeof(Move));

		*move = (Move){incoming, merged_copy(layout, merged)};
		state->moves.outgoing = lappend(state->moves.outgoing, move);
	}
	cleared = !is_soft && clear_columns(layout, merged, incoming);

	/* The floor stands in for a truncate's tombstone. */
	if (order > 0 && (ends_row || !is_soft) && !incoming->is_truncate)
	{
		state->tombstone = incoming;
		state->changed = true;
	}
	state->changed |= cleared;
	if (cleared || (order > 0 && ends_row))
		return OUTCOME_DELETED;
	return order == 0 ? OUTCOME_DUPLICATE : OUTCOME_STALE;
}

/* Once every column has a write above the tombstone, those writes keep out all that it would. */
static void
drop_needless_tombstone(const Layout *layout, PatchState *state)
{
	for (int i = 0; i < layout->nmapped; i++)
		if (state->merged.versions[layout->mapped[i]] == NULL)
			return;
	if (layout->mark < 0 && state->tombstone != NULL && has_version(layout, state->merged.row) &&
		!is_blocked(layout, state, state->merged.row))
		state->tombstone = NULL;
}

/* A change that waits is parked, and only this tells a move that it has yet to be counted. */
static void
note_awaited(const Layout *layout, PatchState *state, Change *change)
{
	ListCell *cell;

	foreach (cell, state->moves.awaited)
	{
		if (version_compare(layout, change, lfirst(cell)) != 0)
			continue;
		if (!change->awaits_values)
		{
			state->moves.awaited = list_delete_cell(state->moves.awaited, cell);
			state->changed = true;
		}
		return;
	}
	if (change->awaits_values)
	{
		state->moves.awaited = lappend(state->moves.awaited, change);
		state->changed = true;
	}
}

static Outcome
apply_change(const Layout *layout, const Bounds *bounds, PatchState *state, Change *incoming)
{
	Outcome outcome;

	if (is_at_or_below(layout, incoming, bounds->floor))
		return OUTCOME_STALE;
	if (incoming->is_delete)
		outcome = apply_delete(layout, state, incoming);
	else if (is_too_late(layout, bounds, state, incoming) ||
			 (incoming->awaits_values = must_wait(layout, state, incoming)))
		return OUTCOME_PARKED;
	else
		outcome = apply_upsert(layout, state, incoming);
	drop_needless_tombstone(layout, state);
	state->was_emptied |= !merged_is_complete(layout, &state->merged);
	return outcome;
}

Outcome
patch_apply(const Layout *layout, const Bounds *bounds, PatchState *state, Change *incoming)
{
	Outcome outcome;

	incoming->awaits_values = false;
	outcome = apply_change(layout, bounds, state, incoming);
	if (incoming->old_key != NULL)
		note_awaited(layout, state, incoming);
	return outcome;
}

Move *
patch_find_move(const Layout *layout, const Moves *moves, const Change *change)
{
	ListCell *cell;

	foreach (cell, moves->outgoing)
		if (version_compare(layout, change, ((Move *) lfirst(cell))->version) == 0)
			return lfirst(cell);
	return NULL;
}

bool
move_has_value(const Layout *layout, const Moves *moves, const Move *move, int column)
{
	const Change *written = move->values.versions[column];
	ListCell *cell;

	if (written == NULL)
		return false;
	foreach (cell, moves->awaited)
		if (version_compare(layout, lfirst(cell), move->version) < 0 &&
			version_compare(layout, lfirst(cell), written) > 0)
			return false;
	return true;
}
