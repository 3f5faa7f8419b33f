/*
 * deltas.c
 *		Applies a key's deltas: each just once, and only right after the one before it.
 *
 * How far a key has come is the version of its row, or of its tombstone.  An edit whose turn it is
 * not gets OUTCOME_BUFFERED, and release.c then queues its record.  So do all edits of a key that
 * has a queue, until they are let out of it.  The queue's id is kept aside with the key, in
 * "partial", as [id].
 *
 * The queue is made only once the whole batch is written.  So an early edit leaves its key with
 * QUEUE_TO_COME, or a later record of the batch could take its number first.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "rule/runs.h"
#include "rule/sequence/deltas.h"
#include "rule/sequence/digests.h"
#include "store/partitioned.h"

#define QUEUE_TO_COME (-1)

/* What all runs of a batch share. */
typedef struct Deltas
{
	Expression **combines; /* by column */
	MemoryContext scratch; /* for evaluating those */
} Deltas;

/* The row that is being put together. */
typedef struct Total
{
	const Deltas *deltas;
	KeyState state;
	Row *row;
	bool *is_ours; /* by column: the value is a result that nothing else points to */
} Total;

static int64
queue_of(const Aside *aside)
{
	JsonbValue *id = aside->partial != NULL && JB_ROOT_IS_ARRAY(aside->partial)
						 ? getIthJsonbValueFromContainer(&aside->partial->root, 0)
						 : NULL;

	return id != NULL && id->type == jbvNumeric
			   ? DatumGetInt64(DirectFunctionCall1(numeric_int8, NumericGetDatum(id->val.numeric)))
			   : 0;
}

static Jsonb *
queue_to_jsonb(int64 queue)
{
	return DatumGetJsonbP(
		DirectFunctionCall1(jsonb_in, CStringGetDatum(psprintf("[" INT64_FORMAT "]", queue))));
}

/* A row without a number was there before the sink, and is where the count starts from. */
static int64
last_number_of(const SinkPlan *plan, const KeyState *state)
{
	const Layout *layout = plan->layout;
	int64 last = plan->sink->first_sequence - 1;

	if (state->row != NULL && has_version(layout, state->row))
		last = Max(last, sequence_number(layout, state->row));
	if (state->tombstone != NULL && has_version(layout, state->tombstone))
		last = Max(last, sequence_number(layout, state->tombstone));
	return last;
}

static void
begin_total(Writer *writer, Total *total, const Row *from)
{
	const Layout *layout = writer->layout;

	total->row = row_create(layout);
	total->is_ours = palloc0(layout->ncolumns * sizeof(bool));
	for (int i = 0; i < layout->nmapped; i++)
	{
		int column = layout->mapped[i];

		if (from != NULL)
			row_set(total->row, column, row_get(from, column));
		else
			row_set_unwritten(layout, total->row, column);
	}
}

/* Only the latest result is kept, or appending n times would take memory for n squared. */
static void
combine_column(Writer *writer, Total *total, int column, Datum delta)
{
	Form_pg_attribute attribute = layout_attribute(writer->layout, column);
	NullableDatum operands[] = {row_get(total->row, column), {delta}};
	MemoryContext outer = MemoryContextSwitchTo(total->deltas->scratch);
	NullableDatum result = expression_evaluate(total->deltas->combines[column], operands);

	MemoryContextSwitchTo(outer);
	row_set_copy(writer->layout, total->row, column, result);
	if (total->is_ours[column])
		pfree(DatumGetPointer(operands[0].value));
	total->is_ours[column] = !result.isnull && !attribute->attbyval;
	MemoryContextReset(total->deltas->scratch);
}

/* After a delete the values start afresh, while the count goes on. */
static Outcome
add_delta(Writer *writer, Total *total, const Row *delta)
{
	const Layout *layout = writer->layout;
	bool is_new =
		total->state.row == NULL || (layout->soft_delete >= 0 && total->state.tombstone != NULL);

	if (is_new || total->row == NULL)
		begin_total(writer, total, is_new ? NULL : total->state.row);
	for (int i = 0; i < layout->nmapped; i++)
	{
		int column = layout->mapped[i];

		if (delta->unwritten[column] ||
			(total->deltas->combines[column] != NULL && delta->nulls[column]))
			continue;
		if (total->deltas->combines[column] != NULL)
			combine_column(writer, total, column, delta->values[column]);
		else
			row_set(total->row, column, row_get(delta, column));
		total->row->omitted[column] = total->row->unwritten[column] = false;
	}
	total->state = (KeyState){total->row};
	return is_new ? OUTCOME_INSERTED : OUTCOME_UPDATED;
}

/* Why the edit cannot be applied now; or else OUTCOME_UPDATED. */
static Outcome
judge(const SinkPlan *plan, const KeyState *state, int64 queue, const Edit *edit)
{
	const Turn *turn = edit->turn;
	int64 last = last_number_of(plan, state);
	int64 number = sequence_number(plan->layout, &edit->row);

	if (state->tombstone != NULL && is_erasure(plan->layout, state->tombstone))
		return OUTCOME_TOMBSTONED;
	if (queue != 0 && turn == NULL)
		return OUTCOME_BUFFERED;
	if (number <= last)
		return OUTCOME_DUPLICATE;
	return (turn != NULL ? turn->follows : number - 1) <= last ? OUTCOME_UPDATED : OUTCOME_BUFFERED;
}

static bool
has_early_edit(Run run)
{
	for (int i = 0; i < run.count; i++)
		if (run.edits[i]->outcome == OUTCOME_BUFFERED)
			return true;
	return false;
}

/* "aside" is what the key had, or is empty if that has not been fetched. */
static void
write_aside(Writer *writer, Run run, Aside aside, const Row *tombstone)
{
	bool needs_queue = queue_of(&aside) == 0 && has_early_edit(run);

	if (tombstone == aside.tombstone && !needs_queue)
		return;
	if (aside.key == NULL)
		aside = aside_fetch(writer->aside, run.key);
	else
		aside_set_tombstone(&aside, tombstone);
	if (needs_queue)
		aside.partial = queue_to_jsonb(QUEUE_TO_COME);
	aside_replace(writer->aside, &aside);
	if (needs_queue && !writer->bounds->any_partial)
		bounds_note_partial(writer->layout, writer->bounds);
}

static bool
write_run(Writer *writer, Run run, void *deltas)
{
	bool is_soft = writer->layout->soft_delete >= 0;
	const Row *row = writer_fetch_row(writer, run.key);
	Aside aside = writer_needs_aside(writer, row, run_has_delete(run))
					  ? aside_fetch(writer->aside, run.key)
					  : (Aside){0};
	KeyState stored = {row, aside.tombstone};
	Total total = {deltas, stored};
	const Row *lasting = row;
	int64 queue = queue_of(&aside);

	/* How far the key has come may be in a detached partition. */
	if (row == NULL && run_has_delete(run))
		partitioned_check_key(writer->layout, &run.edits[0]->row);
	for (int i = 0; i < run.count; i++)
	{
		Edit *edit = run.edits[i];

		if ((edit->outcome = judge(writer->plan, &total.state, queue, edit)) != OUTCOME_UPDATED)
			continue;
		if (total.state.row != NULL && total.state.row != row)
			writer_check_row(writer, &total.state, lasting);
		if (!edit_deletes(edit))
		{
			edit->outcome = add_delta(writer, &total, &edit->row);
			continue;
		}
		edit->outcome = OUTCOME_DELETED;
		total.state = (KeyState){is_soft ? total.state.row : NULL, &edit->row};
		lasting = is_soft ? lasting : NULL;
	}

	if (!writer_write_row(writer, &stored, lasting, &total.state))
		return false;
	if (writer->table->suppressed)
		ereport(ERROR, errcode(ERRCODE_TRIGGERED_ACTION_EXCEPTION),
				errmsg("a trigger has kept the record from taking its place in the sequence"));
	write_aside(writer, run, aside, total.state.tombstone);
	return true;
}

void
deltas_write(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count, bool expects_new_keys)
{
	Deltas deltas = {
		mapping_combines(plan->mapping),
		AllocSetContextCreate(CurrentMemoryContext, "lww combine", ALLOCSET_DEFAULT_SIZES)};

	runs_write(plan, bounds, edits, count, RUN_BY_VERSION, write_run, &deltas);
	MemoryContextDelete(deltas.scratch);
	digests_settle(plan, edits, count);
}

Progress
deltas_read_progress(const SinkPlan *plan, const Row *key)
{
	Writer *writer = writer_open_key(plan, NULL, key);
	const Row *row = writer_fetch_row(writer, 0);
	Aside aside = aside_fetch(writer->aside, 0);
	Progress progress = {last_number_of(plan, &(KeyState){row, aside.tombstone}), queue_of(&aside)};

	writer_close(writer);
	return progress;
}

void
deltas_set_queue(const SinkPlan *plan, const Row *key, int64 queue)
{
	AsideTable *table = aside_open(plan->layout, (Keys){&key, 1});
	Aside aside = aside_fetch(table, 0);

	aside.partial = queue != 0 ? queue_to_jsonb(queue) : NULL;
	aside_replace(table, &aside);
	aside_close(table);
	if (queue != 0)
		bounds_note_partial(plan->layout, &(Bounds){0});
}
