/*
 * key_change.c
 *		The second half of a change of key, which takes over values from the old key.
 *
 * The upsert of the new key lacks the large values that have not changed.  The delete of the old
 * key puts its row's values aside.  Until it has, that row may not be up to date, and is not used.
 * docs/design.md describes the whole exchange.
 */
#include "postgres.h"

#include "rule/upsert/key_change.h"
#include "rule/upsert/patch_aside.h"
#include "rule/upsert/upserts.h"

/* The edit with what it lacks filled in, as far as the old key's row had it. */
static Edit *
complete_from(const Layout *layout, const Edit *edit, const Moves *moves, const Move *move)
{
	Edit *completed = edit_copy(layout, edit);

	for (int column = 0; column < layout->ncolumns; column++)
	{
		if (!edit->row.unwritten[column] || !column_is_mapped(layout, column) ||
			!move_has_value(layout, moves, move, column))
			continue;
		row_set(&completed->row, column, row_get(move->values.row, column));
		completed->row.unwritten[column] = false;
	}
	return completed;
}

void
key_change_write(const SinkPlan *plan, Bounds *bounds, Edit *edit)
{
	const Layout *layout = plan->layout;
	AsideTable *old_key = aside_open(layout, (Keys){&edit->old_key, 1});
	Moves moves = moves_read(layout, aside_fetch(old_key, 0).moved);
	Move *move = moves_find(layout, &moves, &edit->row);
	Edit *completed = move != NULL ? complete_from(layout, edit, &moves, move) : edit;

	upserts_write(plan, bounds, &completed, 1, false);
	edit->outcome = completed->outcome;
	edit->awaits_old_key = completed->awaits_old_key;
	edit->fault = completed->fault;
	edit->tie = completed->tie;
	if (move != NULL && edit->outcome != OUTCOME_PARKED)
	{
		Aside aside;

		aside_refresh(old_key);
		aside = aside_fetch(old_key, 0);
		moves.outgoing = list_delete_ptr(moves.outgoing, move);
		aside.moved = moves_write(layout, &moves);
		aside_replace(old_key, &aside);
	}
	aside_close(old_key);
}
