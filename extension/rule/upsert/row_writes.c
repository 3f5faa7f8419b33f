/*
 * row_writes.c
 *		Takes a stored row apart into the writes that it shows.
 *
 * There is one for each version and place that a column has.  They are what is left of the records
 * that made the row, and so they give it again in any order, and among any other records of its
 * key.
 */
#include "postgres.h"

#include "rule/upsert/omissions.h"
#include "rule/upsert/patch_aside.h"
#include "rule/upsert/row_writes.h"

/* It has the key, the version and its place, and writes nothing else yet. */
static Edit *
begin_write(const Layout *layout, const Row *key, const Row *version)
{
	Edit *write = edit_create(layout, ACTION_UPSERT);

	for (int i = 0; i < layout->ntracked; i++)
	{
		int column = layout->tracked[i];
		ColumnRole role = layout->columns[column].role;

		if (role < ROLE_CONTENT)
			row_set(&write->row, column, row_get(role == ROLE_KEY ? key : version, column));
		else
			row_set_unwritten(layout, &write->row, column);
	}
	if (layout->place >= 0)
		row_set(&write->row, layout->place, row_get(version, layout->place));
	return write;
}

static bool
is_same_write(const Layout *layout, const Row *a, const Row *b)
{
	return has_version(layout, a) && version_compare(layout, a, b) == 0 &&
		   (layout->place < 0 || column_compare(layout, layout->place, a, b) == 0);
}

static Edit *
find_write(const Layout *layout, Edit *writes, const Row *version)
{
	Edit *write = writes;

	for (; !is_same_write(layout, version, &write->row); write = write->next)
		if (write->next == NULL)
			return write->next = begin_write(layout, &writes->row, version);
	return write;
}

Edit *
row_writes(const SinkPlan *plan, Row *row)
{
	const Layout *layout = plan->layout;
	const Row *key = row;
	AsideTable *table = aside_open(layout, (Keys){&key, 1});
	Aside aside = aside_fetch(table, 0);
	Omissions omissions = omissions_load(plan, NULL, 0);
	Edit *writes = begin_write(layout, row, row);
	PatchedRow patched;

	omissions_take_note(&omissions, row, &aside);
	patched = patch_state_read(layout, row, &aside).patched;
	aside_close(table);
	for (int i = 0; i < layout->ntracked; i++)
	{
		int column = layout->tracked[i];
		Row *write;

		if (layout->columns[column].role < ROLE_CONTENT || patched.versions[column] == NULL)
			continue;
		write = &find_write(layout, writes, patched.versions[column])->row;
		row_set(write, column, row_get(row, column));
		write->omitted[column] = row->omitted[column];
		write->unwritten[column] = false;
	}
	return writes;
}
