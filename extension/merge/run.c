/*
 * run.c
 *		Applies the changes to one key: by the rule for whole records, if that will do.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "merge/run.h"

/* The time of a soft delete is when the row was first marked. */
static NullableDatum
mark_for(const Layout *layout, const Change *old, bool is_deleted)
{
	if (layout_attribute(layout, layout->mark)->atttypid == BOOLOID)
		return (NullableDatum){BoolGetDatum(is_deleted), false};
	if (is_deleted && old != NULL && !old->nulls[layout->mark])
		return (NullableDatum){old->values[layout->mark], false};
	return (NullableDatum){TimestampTzGetDatum(GetCurrentTransactionStartTimestamp()), !is_deleted};
}

/* Adds what the record does not supply: from the old row if there is one, else by default. */
static void
complete_row(Merge *merge, const KeyState *state, const Change *old)
{
	const Layout *layout = merge->layout;
	const Change *change = state->row;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		const Change *from = column_is_mapped(layout, i) && !change->omitted[i] ? change : old;
		NullableDatum datum = layout->columns[i].constant;

		if (from != NULL)
			datum = (NullableDatum){from->values[i], from->nulls[i]};
		else if (merge->fills[i] != NULL)
			datum.value = ExecEvalExpr(merge->fills[i], merge->expressions, &datum.isnull);
		/* No conversion has shown this null to the domain, and neither store will. */
		if (datum.isnull && change->unwritten[i] && layout->columns[i].has_domain)
			domain_check(0, true, layout_attribute(layout, i)->atttypid, NULL, NULL);
		change_set(merge->row, i, datum);
	}
	if (layout->mark >= 0)
		change_set(merge->row, layout->mark, mark_for(layout, old, state->tombstone != NULL));
}

void
run_check_row(Merge *merge, const KeyState *state, const Change *lasting)
{
	complete_row(merge, state, lasting);
	merge->table->check(merge->table, merge->row->values, merge->row->nulls);
}

/*
 * Folds the run into the state.  Returns the stored row if it lasts through the run, in
 * whatever form, and NULL if there was none or a delete ended it.
 */
static const Change *
fold_run(Merge *merge, KeyState *state, Change **run, int count)
{
	const Change *stored = state->row;
	const Change *lasting = stored;

	for (int i = 0; i < count; i++)
	{
		KeyState before = *state;

		run[i]->outcome = rule_apply(merge->layout, merge->bounds, state, run[i]);
		if (before.row != state->row && before.row != stored && before.row != NULL)
			run_check_row(merge, &before, lasting);
		if (state->row == NULL)
			lasting = NULL;
	}
	return lasting;
}

bool
run_write_row(Merge *merge, const KeyState *stored, const Change *lasting, const KeyState *wanted)
{
	Store *table = merge->table;

	if (wanted->row == stored->row &&
		(merge->layout->mark < 0 || (wanted->tombstone == NULL) == (stored->tombstone == NULL)))
		return true;
	if (stored->row != NULL && lasting == NULL && !table->delete (table))
		return false;
	if (wanted->row == NULL)
		return true;
	complete_row(merge, wanted, lasting);
	if (lasting != NULL)
		return table->update(table, merge->row->values, merge->row->nulls);
	table->insert(table, merge->row->values, merge->row->nulls);
	return true;
}

const Change *
run_fetch_row(Merge *merge, const Change *key)
{
	return merge->table->fetch(merge->table, key->values, merge->stored->values,
							   merge->stored->nulls)
			   ? merge->stored
			   : NULL;
}

const Change *
run_probe_row(Merge *merge, const Change *key)
{
	const Change *row = run_fetch_row(merge, key);

	if (row != NULL || merge->probes_left > 0)
		merge->probes_left = row != NULL ? -1 : merge->probes_left - 1;
	return row;
}

/* A whole row with a version is above any tombstone, which then matters only to a delete. */
bool
run_needs_memo(const Merge *merge, const Change *row, Change **run, int count)
{
	bool needed = row == NULL || !has_version(merge->layout, row) || merge->layout->mark >= 0 ||
				  merge->bounds->any_partial;

	for (int i = 0; i < count; i++)
		needed |= run[i]->is_delete || (run[i]->is_partial && merge->layout->by_column);
	return needed;
}

static bool
needs_patches(const Memo *memo, Change **run, int count)
{
	bool needed = memo->partial != NULL || memo->moved != NULL;

	for (int i = 0; i < count; i++)
		needed |= run[i]->is_partial || run[i]->moves_row;
	return needed;
}

/* What happens within a row that is marked as deleted does not show in the outcome. */
static bool
may_have_tied(const Layout *layout, Change **run, int count)
{
	for (int i = 0; i < count; i++)
		if (run[i]->outcome == OUTCOME_TIE_WON || run[i]->outcome == OUTCOME_TIE_LOST ||
			(run[i]->outcome == OUTCOME_TOMBSTONED && layout->mark >= 0))
			return true;
	return false;
}

/* Fails as run_write_row does. */
static bool
try_run(Merge *merge, Change **run, int count)
{
	const Change *row = run_probe_row(merge, run[0]);
	bool has_memo = run_needs_memo(merge, row, run, count);
	Memo memo = has_memo ? tombstones_fetch(merge->tombstones, run[0]) : (Memo){0};
	KeyState stored = {row, memo.tombstone};
	KeyState wanted = stored;
	const Change *lasting;

	if (needs_patches(&memo, run, count))
		return run_merge_patches(merge, run, count, row, memo);
	lasting = fold_run(merge, &wanted, run, count);

	/* Where a patch may come later, ties too must go by column, or they would not commute. */
	if (merge->layout->by_column && may_have_tied(merge->layout, run, count))
		return run_merge_patches(merge, run, count, row,
								 has_memo ? memo : tombstones_fetch(merge->tombstones, run[0]));

	if (!run_write_row(merge, &stored, lasting, &wanted))
		return false;
	if (wanted.tombstone != stored.tombstone && !merge->table->suppressed)
	{
		memo_set_tombstone(&memo, wanted.tombstone);
		tombstones_replace(merge->tombstones, &memo);
	}
	return true;
}

/*
 * Looking for a key's row is a fifth of the cost of inserting it, and a snapshot has none.  So a
 * whole row may be inserted unseen.  If the bet is lost the unique index raises an error, and the
 * caller rolls back and does it properly.
 */
static bool
insert_unseen(Merge *merge, Change *change)
{
	KeyState wanted = {0};

	if (change->is_delete || change->is_partial ||
		!memo_is_empty(tombstones_fetch(merge->tombstones, change)))
		return false;
	change->outcome = rule_apply(merge->layout, merge->bounds, &wanted, change);
	return run_write_row(merge, &(KeyState){0}, NULL, &wanted);
}

/* Buckets keep other sinks away, but not a user's own UPDATE; after one, we look again. */
void
run_merge(Merge *merge, Change **run, int count)
{
	if (merge->probes_left == 0 && count == 1 && insert_unseen(merge, run[0]))
		return;
	while (
		!(merge->layout->mode == MODE_SEQUENCE ? run_merge_sequence : try_run)(merge, run, count))
	{
		CHECK_FOR_INTERRUPTS();
		merge->table->refresh(merge->table);
	}
	if (merge->table->suppressed)
		run[0]->outcome = OUTCOME_SKIPPED;
}
