/*
 * writer.c
 *		Completes the rows that a rule wants, and writes them through the table's store.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "rule/writer.h"

static Writer *
open_keys(const SinkPlan *plan, Bounds *bounds, Keys keys)
{
	const Layout *layout = plan->layout;
	Writer *writer = palloc(sizeof(Writer));

	*writer = (Writer){.plan = plan, .layout = layout, .bounds = bounds};
	writer->table = store_open(plan->store, keys);
	writer->aside = OidIsValid(layout->tombstones) ? aside_open(layout, keys) : NULL;
	writer->cascade = cascade_open(plan->cascade);
	writer->expressions = CreateStandaloneExprContext();
	writer->fills = palloc0(layout->ncolumns * sizeof(ExprState *));
	writer->stored = row_create(layout);
	writer->completed = row_create(layout);
	for (int i = 0; i < layout->ncolumns; i++)
		if (column_is_tracked(layout, i) || store_is_unobserved(plan->store, keys.count))
			writer->fills[i] = ExecInitExpr(layout->columns[i].fill, NULL);
	writer->outer_context = MemoryContextSwitchTo(writer->expressions->ecxt_per_tuple_memory);
	return writer;
}

Writer *
writer_open(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count)
{
	const Row **keys = palloc(count * sizeof(Row *));

	for (int i = 0; i < count; i++)
		keys[i] = &edits[i]->row;
	return open_keys(plan, bounds, (Keys){keys, count});
}

Writer *
writer_open_key(const SinkPlan *plan, Bounds *bounds, const Row *key)
{
	const Row **keys = palloc(sizeof(Row *));

	keys[0] = key;
	return open_keys(plan, bounds, (Keys){keys, 1});
}

void
writer_close(Writer *writer)
{
	MemoryContextSwitchTo(writer->outer_context);
	if (writer->aside != NULL)
		aside_close(writer->aside);
	cascade_close(writer->cascade);
	writer->table->close(writer->table);
	FreeExprContext(writer->expressions, true);
}

void
writer_next_key(Writer *writer)
{
	CHECK_FOR_INTERRUPTS();
	ResetExprContext(writer->expressions);
}

const Row *
writer_fetch_row(Writer *writer, int key)
{
	writer->table->seek(writer->table, key);
	return writer->table->next_row(writer->table, writer->stored) ? writer->stored : NULL;
}

/* A whole row with a version is above any tombstone that its key may have. */
bool
writer_needs_aside(const Writer *writer, const Row *row, bool more)
{
	return more || row == NULL || !has_version(writer->layout, row) ||
		   writer->layout->soft_delete >= 0 || writer->bounds->any_partial;
}

/* The time of a soft delete is when the row was first flagged. */
static NullableDatum
soft_delete_value(const Layout *layout, const Row *old, bool is_deleted)
{
	if (layout_attribute(layout, layout->soft_delete)->atttypid == BOOLOID)
		return (NullableDatum){BoolGetDatum(is_deleted), false};
	if (is_deleted && old != NULL && !old->nulls[layout->soft_delete])
		return row_get(old, layout->soft_delete);
	return (NullableDatum){TimestampTzGetDatum(GetCurrentTransactionStartTimestamp()), !is_deleted};
}

/* The row that has the column's value, or NULL if it takes its default. */
static inline const Row *
origin_of(const Layout *layout, int column, const Row *row, const Row *old)
{
	if (!column_is_tracked(layout, column))
		return column == layout->place ? row : old;
	if (!row->omitted[column])
		return row;

	/* What the default has made once is kept, but not what an older record has written. */
	return old != NULL && old->omitted[column] ? old : NULL;
}

/* Adds what the record does not supply: from the old row, or else by default. */
static const Row *
complete_row(Writer *writer, const KeyState *state, const Row *old)
{
	const Layout *layout = writer->layout;
	const Row *row = state->row;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		const Row *from = origin_of(layout, i, row, old);
		NullableDatum datum = layout->columns[i].constant;

		if (from != NULL)
			datum = row_get(from, i);
		else if (writer->fills[i] != NULL)
			datum.value = ExecEvalExpr(writer->fills[i], writer->expressions, &datum.isnull);

		/* No conversion has shown this null to the column's domain, and no store will. */
		if (datum.isnull && row->unwritten[i] && layout->columns[i].has_domain)
			domain_check(0, true, layout_attribute(layout, i)->atttypid, NULL, NULL);
		row_set(writer->completed, i, datum);
	}
	if (layout->soft_delete >= 0)
		row_set(writer->completed, layout->soft_delete,
				soft_delete_value(layout, old, state->tombstone != NULL));
	return writer->completed;
}

void
writer_check_row(Writer *writer, const KeyState *state, const Row *lasting)
{
	writer->table->check(writer->table, complete_row(writer, state, lasting));
}

static bool
delete_row(Writer *writer, const Row *old)
{
	cascade_before_delete(writer->cascade, old);
	return writer->table->delete (writer->table);
}

static bool
update_row(Writer *writer, const Row *old, const Row *new)
{
	cascade_before_update(writer->cascade, old, new);
	return writer->table->update(writer->table, new);
}

bool
writer_write_row(Writer *writer, const KeyState *stored, const Row *lasting, const KeyState *wanted)
{
	Store *table = writer->table;

	if (wanted->row == stored->row && (writer->layout->soft_delete < 0 ||
									   (wanted->tombstone == NULL) == (stored->tombstone == NULL)))
		return true;
	if (stored->row != NULL && lasting == NULL && !delete_row(writer, stored->row))
		return false;
	if (wanted->row == NULL)
		return true;
	if (lasting != NULL)
		return update_row(writer, lasting, complete_row(writer, wanted, lasting));
	table->insert(table, complete_row(writer, wanted, NULL));
	return true;
}

void
writer_write_tombstone(Writer *writer, Aside *aside, const Row *tombstone)
{
	aside_set_tombstone(aside, tombstone);
	aside_replace(writer->aside, aside);
}

void
writer_write_aside(Writer *writer, const Aside *aside)
{
	aside_replace(writer->aside, aside);
	if ((aside->partial != NULL || aside->moved != NULL) && !writer->bounds->any_partial)
		bounds_note_partial(writer->layout, writer->bounds);
}
