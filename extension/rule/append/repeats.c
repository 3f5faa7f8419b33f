/*
 * repeats.c
 *		Compares an event with the row that has its id.
 *
 * A log keeps nothing beside its rows, so that an insert costs no more for this.  But a row may
 * differ from its own event: the columns or the settings may have changed since, a trigger may have
 * had its say, or the user may have updated it.  So lww.content notes, for each sink, since which
 * transaction it has read its columns as it does now.  A row that was inserted since then, and
 * never updated, is "pristine", and is compared in full.  Any other is compared only where both
 * sides have a value of their own, in the columns that have always been read in one way.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "catalog/role.h"
#include "rule/append/repeats.h"
#include "rule/append/row_origin.h"
#include "rule/content.h"

struct Repeats
{
	const SinkPlan *plan;
	Content *content;
	bool fears_triggers;
	TransactionId since;

	/* By the columns of the Content. */
	bool *is_steady;    /* every sink of the table has always read it so */
	bool *is_rewritten; /* a trigger has been seen to change it */
	bool has_learnt;    /* of one more that is rewritten */
};

typedef enum Strictness
{
	COMPARE_EDITS,
	COMPARE_PRISTINE_ROW,
	COMPARE_ANY_ROW,
} Strictness;

/* A row is only ever added there, so that its xmin shows whether "since" is from before a dump. */
static void
store_content(Repeats *repeats)
{
	const Sink *sink = repeats->plan->sink;
	const Content *content = repeats->content;
	Content rewritten = {.columns = palloc(content->ncolumns * sizeof(ContentColumn))};

	for (int i = 0; i < content->ncolumns; i++)
		if (repeats->is_rewritten[i])
			rewritten.columns[rewritten.ncolumns++] = content->columns[i];
	repeats->since = GetCurrentTransactionId();
	catalog_query(
		"INSERT INTO lww.content (target_id, sink_id, id, recipes, since, rewritten) VALUES ($1, $2, $3, $4, $5, $6)",
		arg_int4(sink->target.id), arg_int4(sink->id), arg_int4(content->id),
		content_recipes(content), arg_datum(XIDOID, TransactionIdGetDatum(repeats->since)),
		content_recipes(&rewritten));
}

static void
load_contents(Repeats *repeats)
{
	const Sink *sink = repeats->plan->sink;
	const Content *content = repeats->content;
	QueryRows rows = catalog_query(
		"SELECT *, id = $2 AND since = xmin AS is_present FROM lww.content WHERE target_id = $1 ORDER BY number",
		arg_int4(sink->target.id), arg_int4(content->id));

	for (uint64 row = 0; row < rows.count; row++)
	{
		if (rows_int4(rows, row, "sink_id") == sink->id)
			repeats->since = rows_bool(rows, row, "is_present")
								 ? DatumGetTransactionId(rows_datum(rows, row, "since").value)
								 : InvalidTransactionId;
		for (int i = 0; i < content->ncolumns; i++)
		{
			const ContentColumn *column = &content->columns[i];

			repeats->is_steady[i] &=
				content_column_is_in(column, rows_datum(rows, row, "recipes").value);
			repeats->is_rewritten[i] |=
				content_column_is_in(column, rows_datum(rows, row, "rewritten").value);
		}
	}
}

static bool
has_trigger_before_insert(Oid relid)
{
	return catalog_query(
			   "SELECT FROM pg_trigger WHERE tgtype & $2 = $2"
			   " AND tgrelid IN (SELECT $1 UNION SELECT relid FROM pg_partition_tree($1)) LIMIT 1",
			   arg_datum(REGCLASSOID, relid),
			   arg_int4(TRIGGER_TYPE_ROW | TRIGGER_TYPE_BEFORE | TRIGGER_TYPE_INSERT))
			   .count > 0;
}

Repeats *
repeats_begin(const SinkPlan *plan, int count)
{
	Repeats *repeats = palloc(sizeof(Repeats));
	Content *content = content_of_plan(plan);

	*repeats = (Repeats){
		.plan = plan,
		.content = content,
		.fears_triggers = !store_is_unobserved(plan->store, count) &&
						  has_trigger_before_insert(plan->layout->relid),
		.is_steady = memset(palloc(content->ncolumns), true, content->ncolumns),
		.is_rewritten = palloc0(content->ncolumns),
	};
	load_contents(repeats);
	if (!TransactionIdIsValid(repeats->since))
		store_content(repeats);
	return repeats;
}

void
repeats_end(Repeats *repeats)
{
	if (repeats->has_learnt)
		store_content(repeats);
}

/* Any value may have come from a default that is not constant.  Mostly the bytes agree. */
static bool
values_differ(const Layout *layout, const ContentColumn *column, const Row *incoming,
			  const Row *first)
{
	int position = column->column;
	int level;
	bool differ;

	if (layout->columns[position].role != ROLE_CONTENT || incoming->omitted[position])
		return false;
	if (first->omitted[position])
		return true;
	if (column_compare(layout, position, incoming, first) == 0)
		return false;
	level = guc_pin_conversion();
	differ = content_hash_column(column, row_get(incoming, position)) !=
			 content_hash_column(column, row_get(first, position));
	guc_restore(level);
	return differ;
}

static bool
has_own_value(const Layout *layout, int column, const Row *row)
{
	NullableDatum constant = layout->columns[column].constant;
	Row *defaults;

	if (row->nulls[column] || constant.isnull)
		return !row->nulls[column];
	defaults = row_create(layout);
	row_set(defaults, column, constant);
	return column_compare(layout, column, row, defaults) != 0;
}

static bool
is_compared(const Repeats *repeats, int i, const Row *incoming, const Row *first, Strictness how)
{
	const Layout *layout = repeats->plan->layout;
	int column = repeats->content->columns[i].column;

	if (how != COMPARE_ANY_ROW)
		return how == COMPARE_EDITS || !repeats->is_rewritten[i];
	return repeats->is_steady[i] && !repeats->is_rewritten[i] && !repeats->fears_triggers &&
		   has_own_value(layout, column, incoming) && has_own_value(layout, column, first);
}

static bool
differs(const Repeats *repeats, const Row *incoming, const Row *first, Strictness how)
{
	for (int i = 0; i < repeats->content->ncolumns; i++)
		if (values_differ(repeats->plan->layout, &repeats->content->columns[i], incoming, first) &&
			is_compared(repeats, i, incoming, first, how))
			return true;
	return false;
}

static void
set_outcome(Edit *edit, bool is_tie)
{
	static const Fault id_is_taken = {
		FAULT_TIE,
		ERRCODE_UNIQUE_VIOLATION,
		"its event id has a row with other content. To keep that row, remove this record with lww.discard. To take this one, delete the row and call lww.retry. If both count, the columns in key_columns are no event id.",
	};

	edit->outcome = is_tie ? OUTCOME_PARKED : OUTCOME_DUPLICATE;
	edit->fault = is_tie ? &id_is_taken : NULL;
}

void
repeats_judge_by_row(Repeats *repeats, Edit *edit, const Row *stored)
{
	set_outcome(edit, differs(repeats, &edit->row, stored, COMPARE_PRISTINE_ROW) &&
						  (differs(repeats, &edit->row, stored, COMPARE_ANY_ROW) ||
						   row_is_untouched_since(repeats->plan->layout, stored, repeats->since)));
}

void
repeats_judge_by_edit(Repeats *repeats, Edit *edit, const Edit *first)
{
	set_outcome(edit, differs(repeats, &edit->row, &first->row, COMPARE_EDITS));
}

bool
repeats_fear_triggers(const Repeats *repeats)
{
	return repeats->fears_triggers;
}

void
repeats_learn_from_row(Repeats *repeats, const Edit *edit, const Row *stored)
{
	for (int i = 0; i < repeats->content->ncolumns; i++)
		if (!repeats->is_rewritten[i] &&
			values_differ(repeats->plan->layout, &repeats->content->columns[i], &edit->row, stored))
			repeats->is_rewritten[i] = repeats->has_learnt = true;
}
