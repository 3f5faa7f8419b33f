/*
 * edit.c
 *		Makes and copies Edits.
 */
#include "postgres.h"

#include "map/edit.h"

static void
leave_shared_alone(const Layout *layout, Edit *edit)
{
	for (int column = 0; column < layout->ncolumns; column++)
		edit->row.unwritten[column] = layout->columns[column].role == ROLE_SHARED;
	edit->is_partial = true;
}

/* The row's arrays lie right behind the struct, so that one prefetch brings in both. */
Edit *
edit_create(const Layout *layout, Action action)
{
	Edit *edit = palloc0(MAXALIGN(sizeof(Edit)) + row_room(layout));

	row_init(layout, &edit->row, (char *) edit + MAXALIGN(sizeof(Edit)));
	edit->action = action;
	edit->source_time = DT_NOBEGIN;
	if (layout->ntracked > layout->nmapped && action == ACTION_UPSERT)
		leave_shared_alone(layout, edit);
	return edit;
}

Edit *
edit_copy(const Layout *layout, const Edit *edit)
{
	Edit *copy = edit_create(layout, edit->action);

	row_copy_into(layout, &copy->row, &edit->row);
	copy->is_partial = edit->is_partial;
	copy->overwrites = edit->overwrites;
	copy->value_hash = edit->value_hash;
	copy->gives_up_row = edit->gives_up_row;
	copy->old_key = edit->old_key;
	copy->source_time = edit->source_time;
	return copy;
}
