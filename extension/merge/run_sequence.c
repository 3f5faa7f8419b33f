/*
 * run_sequence.c
 *		Applies a key's deltas: each just once, and only right after the one before it.
 *
 * How far a key has come is the version of its row, or of its tombstone.  A change whose turn it
 * is not gets OUTCOME_BUFFERED, and is the caller's to keep.  So do all changes to a key that has a
 * queue, until they are released from that.  The queue's id is in the memo, as [id].
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "merge/run.h"

/* The row that is being put together. */
typedef struct Total
{
	KeyState state;
	Change *row;
	bool *is_ours; /* by column: the value is a result that nothing else points to */
} Total;

static int64
queue_of(const Memo *memo)
{
	JsonbValue *id = memo->partial != NULL && JB_ROOT_IS_ARRAY(memo->partial)
						 ? getIthJsonbValueFromContainer(&memo->partial->root, 0)
						 : NULL;

	return id != NULL && id->type == jbvNumeric
			   ? DatumGetInt64(DirectFunctionCall1(numeric_int8, NumericGetDatum(id->val.numeric)))
			   : 0;
}

/* A row without a number was there before the sink, and is where the count starts from. */
static int64
position_of(const Layout *layout, const KeyState *state)
{
	int64 position = layout->first_sequence - 1;

	if (state->row != NULL && has_version(layout, state->row))
		position = Max(position, change_sequence(layout, state->row));
	if (state->tombstone != NULL && has_version(layout, state->tombstone))
		position = Max(position, change_sequence(layout, state->tombstone));
	return position;
}

static void
begin_total(Merge *merge, Total *total, const Change *from)
{
	const Layout *layout = merge->layout;

	total->row = change_create(layout);
	total->is_ours = palloc0(layout->ncolumns * sizeof(bool));
	for (int i = 0; i < layout->nmapped; i++)
	{
		int column = layout->mapped[i];

		if (from != NULL)
			change_set(total->row, column,
					   (NullableDatum){from->values[column], from->nulls[column]});
		else
			change_set_unwritten(layout, total->row, column);
	}
}

/* Only the latest result is kept, or appending n times would take memory for n squared. */
static void
combine_column(Merge *merge, Total *total, int column, Datum delta)
{
	Form_pg_attribute attribute = layout_attribute(merge->layout, column);
	NullableDatum operands[] = {{total->row->values[column], total->row->nulls[column]}, {delta}};
	MemoryContext outer = MemoryContextSwitchTo(merge->scratch);
	NullableDatum result = expression_evaluate(merge->combines[column], operands);

	MemoryContextSwitchTo(outer);
	change_set_copy(merge->layout, total->row, column, result);
	if (total->is_ours[column])
		pfree(DatumGetPointer(operands[0].value));
	total->is_ours[column] = !result.isnull && !attribute->attbyval;
	MemoryContextReset(merge->scratch);
}

/* After a delete the values start afresh, while the count goes on. */
static Outcome
add_delta(Merge *merge, Total *total, const Change *delta)
{
	const Layout *layout = merge->layout;
	bool is_new = total->state.row == NULL || (layout->mark >= 0 && total->state.tombstone != NULL);

	if (is_new || total->row == NULL)
		begin_total(merge, total, is_new ? NULL : total->state.row);
	for (int i = 0; i < layout->nmapped; i++)
	{
		int column = layout->mapped[i];

		if (delta->unwritten[column] || (merge->combines[column] != NULL && delta->nulls[column]))
			continue;
		if (merge->combines[column] != NULL)
			combine_column(merge, total, column, delta->values[column]);
		else
			change_set(total->row, column,
					   (NullableDatum){delta->values[column], delta->nulls[column]});
		total->row->omitted[column] = total->row->unwritten[column] = false;
	}
	total->state = (KeyState){total->row};
	return is_new ? OUTCOME_INSERTED : OUTCOME_UPDATED;
}

/* Why the change cannot be applied now; or else OUTCOME_UPDATED. */
static Outcome
judge(const Layout *layout, const KeyState *state, int64 queue, const Change *change)
{
	int64 position = position_of(layout, state);
	int64 number = change_sequence(layout, change);

	if (state->tombstone != NULL && is_erasure(layout, state->tombstone))
		return OUTCOME_TOMBSTONED;
	if (queue != 0 && !change->is_released)
		return OUTCOME_BUFFERED;
	if (number <= position)
		return OUTCOME_DUPLICATE;
	return (change->is_released ? change->follows : number - 1) <= position ? OUTCOME_UPDATED
																			: OUTCOME_BUFFERED;
}

bool
run_merge_sequence(Merge *merge, Change **run, int count)
{
	const Layout *layout = merge->layout;
	const Change *row = run_fetch_row(merge, run[0]);
	Memo memo = run_needs_memo(merge, row, run, count) ? tombstones_fetch(merge->tombstones, run[0])
													   : (Memo){0};
	KeyState stored = {row, memo.tombstone};
	Total total = {stored};
	const Change *lasting = row;
	int64 queue = queue_of(&memo);

	for (int i = 0; i < count; i++)
	{
		if ((run[i]->outcome = judge(layout, &total.state, queue, run[i])) != OUTCOME_UPDATED)
			continue;
		if (total.state.row != NULL && total.state.row != row)
			run_check_row(merge, &total.state, lasting);
		if (!run[i]->is_delete)
		{
			run[i]->outcome = add_delta(merge, &total, run[i]);
			continue;
		}
		run[i]->outcome = OUTCOME_DELETED;
		total.state = (KeyState){layout->mark >= 0 ? total.state.row : NULL, run[i]};
		lasting = layout->mark >= 0 ? lasting : NULL;
	}

	if (!run_write_row(merge, &stored, lasting, &total.state))
		return false;
	if (merge->table->suppressed)
		ereport(ERROR, errcode(ERRCODE_TRIGGERED_ACTION_EXCEPTION),
				errmsg("a trigger has kept the record from taking its place in the sequence"));
	if (total.state.tombstone != stored.tombstone)
	{
		memo_set_tombstone(&memo, total.state.tombstone);
		tombstones_replace(merge->tombstones, &memo);
	}
	return true;
}

Progress
run_read_progress(Merge *merge, const Change *key)
{
	const Change *row = run_fetch_row(merge, key);
	Memo memo = tombstones_fetch(merge->tombstones, key);

	return (Progress){position_of(merge->layout, &(KeyState){row, memo.tombstone}),
					  queue_of(&memo)};
}

void
run_set_queue(Merge *merge, const Change *key, int64 queue)
{
	Memo memo = tombstones_fetch(merge->tombstones, key);

	memo.partial = queue == 0
					   ? NULL
					   : DatumGetJsonbP(DirectFunctionCall1(
							 jsonb_in, CStringGetDatum(psprintf("[" INT64_FORMAT "]", queue))));
	tombstones_replace(merge->tombstones, &memo);
}
