/*
 * by_column.c
 *		The rule for partial rows: each column keeps its greatest write above the tombstone.
 *
 * One version for the row would not do.  After a whole record at 1 and a patch at 3, a whole
 * record at 2 is older than the row, and yet it is the newest for what the patch left out.
 */
#include "postgres.h"

#include "map/place.h"
#include "rule/upsert/by_column.h"
#include "rule/upsert/tie.h"

static void
clear_column(const Layout *layout, PatchedRow *patched, int column)
{
	patched->versions[column] = NULL;
	row_set_unwritten(layout, patched->row, column);
}

static void
write_column(PatchedRow *patched, int column, const Row *from, const Row *version)
{
	patched->versions[column] = version;
	row_set(patched->row, column, row_get(from, column));
	patched->row->omitted[column] = from->omitted[column];
	patched->row->unwritten[column] = false;
}

static void
begin_row(const Layout *layout, PatchedRow *patched)
{
	patched->row = row_create(layout);
	for (int i = 0; i < layout->ntracked; i++)
		clear_column(layout, patched, layout->tracked[i]);
}

PatchedRow
patched_create(const Layout *layout, const Row *row)
{
	PatchedRow patched = {NULL, palloc0(layout->ncolumns * sizeof(Row *))};

	if (row != NULL)
		begin_row(layout, &patched);
	for (int i = 0; row != NULL && i < layout->ntracked; i++)
		write_column(&patched, layout->tracked[i], row, row);
	if (row != NULL && layout->place >= 0)
		row_set(patched.row, layout->place, row_get(row, layout->place));
	return patched;
}

static PatchedRow
patched_copy(const Layout *layout, const PatchedRow *patched)
{
	PatchedRow copy = patched_create(layout, patched->row);

	memcpy(copy.versions, patched->versions, layout->ncolumns * sizeof(Row *));
	return copy;
}

bool
patched_is_complete(const Layout *layout, const PatchedRow *patched)
{
	for (int i = 0; patched->row != NULL && i < layout->ntracked; i++)
	{
		int column = layout->tracked[i];

		if (patched->versions[column] == NULL && layout->columns[column].is_required &&
			patched->row->nulls[column] && !patched->row->omitted[column])
			return false;
	}
	return patched->row != NULL;
}

/*
 * What one version has written, as a row at the latest place of those writes; or NULL if none of it
 * is left.  The key is written by every record, so its place counts only if nothing else does.
 */
static const Row *
writes_at(const Layout *layout, const PatchedRow *patched, const Row *version)
{
	Row *writes = row_share(layout, patched->row);
	const Row *latest = NULL;
	const Row *of_key = NULL;

	for (int i = 0; i < layout->ntracked; i++)
	{
		int column = layout->tracked[i];
		const Row *write = patched->versions[column];

		if ((writes->unwritten[column] =
				 write == NULL || version_compare(layout, version, write) != 0))
			continue;
		if (layout->columns[column].role < ROLE_CONTENT)
			of_key = write;
		else if (latest == NULL || (write != latest && place_is_later(layout, write, latest)))
			latest = write;
	}
	if (latest == NULL && (latest = of_key) == NULL)
		return NULL;
	row_set(writes, layout->place, row_get(latest, layout->place));
	return writes;
}

void
patched_update_place(const Layout *layout, PatchedRow *patched)
{
	const Row *newest;

	if (layout->place >= 0 && patched->row != NULL && has_version(layout, patched->row) &&
		(newest = writes_at(layout, patched, patched->row)) != NULL)
		row_set(patched->row, layout->place, row_get(newest, layout->place));
}

/* For a column that has a write at the edit's version.  Sets *changed if it changes that. */
static Outcome
settle_column(const Layout *layout, PatchedRow *patched, int column, Edit *edit, bool *changed)
{
	const Row *stored = patched->versions[column];
	Verdict verdict;

	if (layout->columns[column].role < ROLE_CONTENT &&
		column_rank(layout, column, &edit->row, patched->row) == 0)
		return OUTCOME_DUPLICATE;
	verdict = tie_between_upserts(layout, edit, (Disputed){&column, 1, patched->row, stored});
	if (verdict.write != stored)
	{
		write_column(patched, column,
					 verdict.outcome == OUTCOME_TIE_LOST ? patched->row : &edit->row,
					 verdict.write);
		*changed = true;
	}
	return verdict.outcome;
}

/*
 * Writes each column for which the edit is the greatest.  One that is written counts for the edit.
 * It sets *changed if anything is, which may be only a place.
 */
static Outcome
fold(const Layout *layout, PatchedRow *patched, Edit *edit, bool *changed)
{
	const Row *incoming = &edit->row;
	Outcome outcome = patched->row && version_compare(layout, incoming, patched->row) < 0
						  ? OUTCOME_STALE
						  : OUTCOME_DUPLICATE;

	if (patched->row == NULL)
		begin_row(layout, patched);
	for (int i = 0; i < layout->ntracked; i++)
	{
		int column = layout->tracked[i];
		int order = patched->versions[column]
						? version_compare(layout, incoming, patched->versions[column])
						: 1;
		Outcome of_column;

		if (incoming->unwritten[column] || order < 0)
			continue;
		if (order > 0)
		{
			write_column(patched, column, incoming, incoming);
			outcome = OUTCOME_UPDATED;
			*changed = true;
			continue;
		}
		of_column = settle_column(layout, patched, column, edit, changed);
		if (of_column == OUTCOME_TIE_WON ? outcome != OUTCOME_UPDATED
										 : outcome == OUTCOME_DUPLICATE)
			outcome = of_column;
	}
	patched_update_place(layout, patched);
	return outcome;
}

static bool
is_blocked(const Layout *layout, const PatchState *state, const Row *row)
{
	return state->tombstone != NULL && tombstone_compare(layout, row, state->tombstone) <= 0;
}

/* Does the row lack a column that it would have written, being newer than that column's write? */
static bool
lacks_what_counts(const Layout *layout, const PatchedRow *patched, const Row *row)
{
	for (int column = 0; column < layout->ncolumns; column++)
		if (row->unwritten[column] && column_is_mapped(layout, column) &&
			(patched->versions[column] == NULL ||
			 version_compare(layout, row, patched->versions[column]) > 0))
			return true;
	return false;
}

/*
 * The upsert of a change of key is the only record that will ever bring the old key's values to the
 * new one.  So it waits for as long as it lacks one that would show, here or where the row has
 * moved on.
 */
static bool
must_wait(const Layout *layout, const PatchState *state, const Edit *edit)
{
	const Row *row = &edit->row;
	ListCell *cell;

	if (edit->old_key == NULL)
		return false;
	foreach (cell, state->moves.outgoing)
		if (version_compare(layout, row, ((Move *) lfirst(cell))->version) < 0 &&
			lacks_what_counts(layout, &((Move *) lfirst(cell))->values, row))
			return true;
	return (layout->soft_delete >= 0
				? state->tombstone == NULL || !is_erasure(layout, state->tombstone)
				: !is_blocked(layout, state, row)) &&
		   lacks_what_counts(layout, &state->patched, row);
}

/* A purged tombstone may have cleared a column that has no write, as well as a whole row. */
static bool
is_too_late(const Layout *layout, const Bounds *bounds, const PatchState *state, const Row *row)
{
	if (!is_at_or_below(layout, row, bounds->horizon) ||
		(state->tombstone != NULL && is_erasure(layout, state->tombstone)))
		return false;
	for (int i = 0; i < layout->ntracked; i++)
		if (state->patched.versions[layout->tracked[i]] == NULL &&
			!row->unwritten[layout->tracked[i]])
			return true;
	return false;
}

static bool
wrote(Outcome outcome)
{
	return outcome == OUTCOME_UPDATED || outcome == OUTCOME_TIE_WON;
}

/* Has the row a column to which nothing newer has been written? */
static bool
would_show(const Layout *layout, const PatchedRow *patched, const Row *row)
{
	for (int i = 0; i < layout->ntracked; i++)
	{
		const Row *write = patched->versions[layout->tracked[i]];

		if (!row->unwritten[layout->tracked[i]] &&
			(write == NULL || version_compare(layout, row, write) >= 0))
			return true;
	}
	return false;
}

static Outcome
apply_upsert(const Layout *layout, PatchState *state, Edit *edit)
{
	const Row *incoming = &edit->row;
	bool was_live = patched_is_complete(layout, &state->patched) &&
					(layout->soft_delete < 0 || state->tombstone == NULL);
	bool blocked = is_blocked(layout, state, incoming);
	Outcome outcome = OUTCOME_TOMBSTONED;
	ListCell *cell;

	/* The row that has moved on may not have had this write yet. */
	foreach (cell, state->moves.outgoing)
		if (version_compare(layout, incoming, ((Move *) lfirst(cell))->version) < 0)
			fold(layout, &((Move *) lfirst(cell))->values, edit, &state->changed);

	if (!blocked || (layout->soft_delete >= 0 && !is_erasure(layout, state->tombstone)))
		outcome = fold(layout, &state->patched, edit, &state->changed);
	if (blocked && edit->tie == NULL &&
		tombstone_compare(layout, incoming, state->tombstone) == 0 &&
		would_show(layout, &state->patched, incoming))
		tie_with_tombstone(layout, edit, state->tombstone);
	if (blocked || !wrote(outcome))
		return blocked ? OUTCOME_TOMBSTONED : outcome;
	if (layout->soft_delete >= 0)
		state->tombstone = NULL;
	if (!patched_is_complete(layout, &state->patched))
		return OUTCOME_BUFFERED;
	return was_live ? outcome : OUTCOME_INSERTED;
}

/* Returns whether any column had a write at or below the delete. */
static bool
clear_columns(const Layout *layout, PatchedRow *patched, const Row *delete)
{
	bool any = false;

	for (int i = 0; patched->row != NULL && i < layout->ntracked; i++)
	{
		const Row *version = patched->versions[layout->tracked[i]];

		if (version == NULL || version_compare(layout, delete, version) < 0)
			continue;
		clear_column(layout, patched, layout->tracked[i]);
		any = true;
	}
	if (any && patched->versions[layout->keys[0].column] == NULL)
		patched->row = NULL;
	return any;
}

static Outcome
apply_delete(const Layout *layout, PatchState *state, Edit *edit)
{
	const Row *incoming = &edit->row;
	PatchedRow *patched = &state->patched;
	int order = state->tombstone ? tombstone_compare(layout, incoming, state->tombstone) : 1;
	bool ends_row = patched->row == NULL || version_compare(layout, incoming, patched->row) >= 0;
	bool is_soft = layout->soft_delete >= 0 && edit->action != ACTION_TRUNCATE;
	bool leaves_tombstone = order > 0 && (ends_row || !is_soft) && edit->action != ACTION_TRUNCATE;
	const Row *tied = leaves_tombstone && layout->place >= 0 && patched->row != NULL
						  ? writes_at(layout, patched, incoming)
						  : NULL;
	bool cleared;

	if (order > 0 && ends_row && edit->gives_up_row)
	{
		Move *move = palloc(sizeof(Move));

		*move = (Move){incoming, patched_copy(layout, patched)};
		state->moves.outgoing = lappend(state->moves.outgoing, move);
	}
	cleared = !is_soft && clear_columns(layout, patched, incoming);

	/* The floor stands in for a truncate's tombstone. */
	if (leaves_tombstone)
	{
		state->tombstone = tied != NULL ? tie_of_delete(layout, edit, tied) : incoming;
		state->changed = true;
	}
	state->changed |= cleared;
	if (cleared || (order > 0 && ends_row))
		return OUTCOME_DELETED;
	return order == 0 ? OUTCOME_DUPLICATE : OUTCOME_STALE;
}

/*
 * Once every column has a write above the tombstone, those writes keep out all that it would; but
 * not from a column that is added later.
 */
static void
drop_needless_tombstone(const Layout *layout, PatchState *state)
{
	for (int i = 0; i < layout->ntracked; i++)
		if (state->patched.versions[layout->tracked[i]] == NULL)
			return;
	if (!state->keeps_tombstone && layout->soft_delete < 0 && state->tombstone != NULL &&
		has_version(layout, state->patched.row) && !is_blocked(layout, state, state->patched.row))
		state->tombstone = NULL;
}

/*
 * An edit that waits is parked, where a later move from this key cannot see it.  So its version is
 * noted with the key until it lands: see move_has_value().
 */
static void
note_awaited(const Layout *layout, PatchState *state, const Edit *edit)
{
	const Row *row = &edit->row;
	ListCell *cell;

	foreach (cell, state->moves.awaited)
	{
		if (version_compare(layout, row, lfirst(cell)) != 0)
			continue;
		if (!edit->awaits_old_key)
		{
			state->moves.awaited = list_delete_cell(state->moves.awaited, cell);
			state->changed = true;
		}
		return;
	}
	if (edit->awaits_old_key)
	{
		state->moves.awaited = lappend(state->moves.awaited, (Row *) row);
		state->changed = true;
	}
}

/* A row that leaves the table takes with it what the user has put into its unwritten columns. */
static void
leave_table(const Layout *layout, PatchState *state)
{
	PatchedRow *patched = &state->patched;

	for (int i = 0; patched->row != NULL && i < layout->ntracked; i++)
		if (patched->versions[layout->tracked[i]] == NULL)
			clear_column(layout, patched, layout->tracked[i]);
	state->was_emptied = true;
}

static Outcome
apply_edit(const Layout *layout, const Bounds *bounds, PatchState *state, Edit *edit)
{
	Outcome outcome;

	if (layout->version_is_offset &&
		strays_from_partition(layout, edit, state->patched.row, state->tombstone))
		return OUTCOME_PARKED;
	if (is_at_or_below(layout, &edit->row, bounds->floor))
		return OUTCOME_STALE;
	if (edit_deletes(edit))
		outcome = apply_delete(layout, state, edit);
	else if (is_too_late(layout, bounds, state, &edit->row) ||
			 (edit->awaits_old_key = must_wait(layout, state, edit)))
		return OUTCOME_PARKED;
	else
		outcome = apply_upsert(layout, state, edit);
	drop_needless_tombstone(layout, state);
	if (!patched_is_complete(layout, &state->patched))
		leave_table(layout, state);
	return outcome;
}

Outcome
by_column_fold(const Layout *layout, const Bounds *bounds, PatchState *state, Edit *edit)
{
	Outcome outcome;

	edit->awaits_old_key = false;
	edit->fault = edit->tie = NULL;
	outcome = apply_edit(layout, bounds, state, edit);
	if (edit->old_key != NULL)
		note_awaited(layout, state, edit);
	return outcome;
}

Move *
moves_find(const Layout *layout, const Moves *moves, const Row *version)
{
	ListCell *cell;

	foreach (cell, moves->outgoing)
		if (version_compare(layout, version, ((Move *) lfirst(cell))->version) == 0)
			return lfirst(cell);
	return NULL;
}

bool
move_has_value(const Layout *layout, const Moves *moves, const Move *move, int column)
{
	const Row *written = move->values.versions[column];
	ListCell *cell;

	if (written == NULL)
		return false;
	foreach (cell, moves->awaited)
		if (version_compare(layout, lfirst(cell), move->version) < 0 &&
			version_compare(layout, lfirst(cell), written) > 0)
			return false;
	return true;
}
