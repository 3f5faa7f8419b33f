/*
 * upserts.c
 *		Writes upserts and deletes: by the rule for whole rows, wherever that will do.
 */
#include "postgres.h"

#include "rule/probes.h"
#include "rule/upsert/patches.h"
#include "rule/upsert/upserts.h"
#include "rule/upsert/whole_row.h"

typedef struct Upserts
{
	Probes probes;
	Omissions omissions;
	bool keeps_tombstones;
} Upserts;

/*
 * Folds the run into the state.  Returns the stored row if it lasts through the run, in
 * whatever form, and NULL if there was none or a delete ended it.
 */
static const Row *
fold_run(Writer *writer, KeyState *state, Run run)
{
	const Row *stored = state->row;
	const Row *lasting = stored;

	for (int i = 0; i < run.count; i++)
	{
		KeyState before = *state;

		run.edits[i]->outcome = whole_row_fold(writer->layout, writer->bounds, state, run.edits[i]);
		if (before.row != state->row && before.row != stored && before.row != NULL)
			writer_check_row(writer, &before, lasting);
		if (state->row == NULL)
			lasting = NULL;
	}
	return lasting;
}

/* Must the run go by column, whatever its key has? */
static bool
has_patch(const Layout *layout, Run run)
{
	for (int i = 0; i < run.count; i++)
		if (run.edits[i]->is_partial || run.edits[i]->gives_up_row ||
			run.edits[i]->action == ACTION_TRUNCATE)
			return true;
	return layout->has_late;
}

static bool
has_unusual_omission(const Omissions *omissions, Run run)
{
	for (int i = 0; omissions->columns != NIL && i < run.count; i++)
		if (!edit_deletes(run.edits[i]) && !omissions_are_usual(omissions, &run.edits[i]->row))
			return true;
	return false;
}

/* An upsert below a soft delete is "tombstoned" even if it has tied with the flagged row. */
static bool
may_have_tied(const Layout *layout, Run run)
{
	for (int i = 0; i < run.count; i++)
	{
		Outcome outcome = run.edits[i]->outcome;

		if (outcome == OUTCOME_TIE_WON || outcome == OUTCOME_TIE_LOST ||
			(outcome == OUTCOME_TOMBSTONED && layout->soft_delete >= 0))
			return true;
	}
	return false;
}

/*
 * Only a whole row with nothing kept aside can go in unseen.  It is inserted whatever the table
 * holds, so the unique index finds out if we were wrong.
 */
static bool
insert_without_probe(Writer *writer, const Upserts *upserts, Run run)
{
	Edit *edit = run.edits[0];
	KeyState wanted = {0};

	if (run.count > 1 || edit_deletes(edit) || edit->is_partial || writer->layout->has_late ||
		has_unusual_omission(&upserts->omissions, run) ||
		!aside_is_empty(aside_fetch(writer->aside, run.key)))
		return false;
	edit->outcome = whole_row_fold(writer->layout, writer->bounds, &wanted, edit);
	return writer_write_row(writer, &(KeyState){0}, NULL, &wanted);
}

static bool
write_run(Writer *writer, Run run, void *arg)
{
	Upserts *upserts = arg;
	KeyState stored;
	KeyState wanted;
	const Row *lasting;
	Aside aside = {&run.edits[0]->row};
	const Omissions *omissions = &upserts->omissions;
	bool has_aside;
	bool has_delete;
	bool is_patch;
	bool had_partial;

	if (probes_may_skip(&upserts->probes) && insert_without_probe(writer, upserts, run))
		return true;
	stored.row = writer_fetch_row(writer, run.key);
	probes_note(&upserts->probes, stored.row != NULL);
	has_delete = run_has_delete(run);
	is_patch = has_patch(writer->layout, run);
	has_aside = writer_needs_aside(writer, stored.row,
								   has_delete || is_patch || has_unusual_omission(omissions, run));
	if (has_aside)
		aside = aside_fetch(writer->aside, run.key);
	had_partial = aside.partial != NULL;
	if (had_partial || omissions->columns != NIL)
		omissions_take_note(omissions, writer->stored, &aside);
	if (is_patch || aside.partial != NULL || aside.moved != NULL ||
		(upserts->keeps_tombstones && (has_delete || aside.tombstone != NULL)))
		return patches_write_run(writer, omissions, run, stored.row, aside);

	stored.tombstone = aside.tombstone;
	wanted = stored;
	lasting = fold_run(writer, &wanted, run);

	/* Where a patch may come later, ties too must go by column, or they would not commute. */
	if (writer->plan->meets_patches && may_have_tied(writer->layout, run))
		return patches_write_run(writer, omissions, run, stored.row,
								 has_aside ? aside : aside_fetch(writer->aside, run.key));

	if (!writer_write_row(writer, &stored, lasting, &wanted))
		return false;
	if (writer->table->suppressed ||
		(wanted.row == stored.row && wanted.tombstone == stored.tombstone))
		return true;
	if (omissions->columns != NIL)
		omissions_put_note(omissions, wanted.row, &aside);
	if (wanted.tombstone != stored.tombstone || had_partial || aside.partial != NULL)
	{
		aside_set_tombstone(&aside, wanted.tombstone);
		writer_write_aside(writer, &aside);
	}
	return true;
}

/* Below a horizon, the outcome of an upsert depends on whether its key has a row. */
void
upserts_write(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count, bool expects_new_keys)
{
	Upserts upserts = {probes_begin(expects_new_keys && bounds->horizon == NULL),
					   omissions_load(plan, edits, count), patches_keep_tombstones(plan)};

	runs_write(plan, bounds, edits, count, RUN_BY_ARRIVAL, write_run, &upserts);
}
