/*
 * omissions.c
 *		Tells whether a stored value is a record's, or came from a default that is not constant.
 *
 * Nearly always all records of a table have the field, or none has.  So the table remembers which
 * its first record did, and only a row that differs has a note.  That is the member "" of
 * "partial", as in {"": {"created_at": true}}, where true means omitted.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "catalog/target_columns.h"
#include "decode/jsonb_build.h"
#include "rule/upsert/omissions.h"

static bool
is_usually_omitted(const SinkPlan *plan, int column, Edit **edits, int count)
{
	const Target *target = &plan->sink->target;
	const char *name = layout_name(plan->layout, column);
	NullableDatum known = target_column_is_omitted(target, name);

	if (!known.isnull)
		return DatumGetBool(known.value);
	for (int i = 0; i < count; i++)
		if (!edit_deletes(edits[i]) && !edits[i]->row.unwritten[column])
			return target_column_propose_omitted(target, name, edits[i]->row.omitted[column]);
	return false;
}

Omissions
omissions_load(const SinkPlan *plan, Edit **edits, int count)
{
	const Layout *layout = plan->layout;
	Omissions omissions = {layout, NIL, palloc0(layout->ncolumns * sizeof(bool))};

	for (int i = 0; i < layout->ntracked; i++)
	{
		int column = layout->tracked[i];

		if (layout->columns[column].fill == NULL)
			continue;
		omissions.columns = lappend_int(omissions.columns, column);
		omissions.is_usual[column] = is_usually_omitted(plan, column, edits, count);
	}
	return omissions;
}

/* That a column has had no write at all is kept with the versions of the row's columns. */
static bool
is_unusual(const Omissions *omissions, const Row *row, int column)
{
	return !row->unwritten[column] && row->omitted[column] != omissions->is_usual[column];
}

bool
omissions_are_usual(const Omissions *omissions, const Row *row)
{
	ListCell *cell;

	foreach (cell, omissions->columns)
		if (is_unusual(omissions, row, lfirst_int(cell)))
			return false;
	return true;
}

static JsonbValue *
find_member(JsonbContainer *object, const char *name, enum jbvType type)
{
	JsonbValue *member = object != NULL && JsonContainerIsObject(object)
							 ? getKeyJsonValueFromContainer(object, name, strlen(name), NULL)
							 : NULL;

	return member != NULL && member->type == type ? member : NULL;
}

void
omissions_take_note(const Omissions *omissions, Row *stored, Aside *aside)
{
	JsonbValue *note =
		aside->partial != NULL ? find_member(&aside->partial->root, "", jbvBinary) : NULL;
	ListCell *cell;

	foreach (cell, omissions->columns)
	{
		int column = lfirst_int(cell);
		JsonbValue *noted = find_member(note != NULL ? note->val.binary.data : NULL,
										layout_name(omissions->layout, column), jbvBool);

		stored->omitted[column] = noted != NULL ? noted->val.boolean : omissions->is_usual[column];
	}
	if (note != NULL && JB_ROOT_COUNT(aside->partial) == 1)
		aside->partial = NULL;
}

void
omissions_put_note(const Omissions *omissions, const Row *row, Aside *aside)
{
	JsonbParseState *builder = NULL;
	ListCell *cell;
	Jsonb *note;

	if (row == NULL || omissions_are_usual(omissions, row))
		return;
	pushJsonbValue(&builder, WJB_BEGIN_OBJECT, NULL);
	jsonb_push_text(&builder, WJB_KEY, "");
	pushJsonbValue(&builder, WJB_BEGIN_OBJECT, NULL);
	foreach (cell, omissions->columns)
	{
		int column = lfirst_int(cell);

		if (!is_unusual(omissions, row, column))
			continue;
		jsonb_push_text(&builder, WJB_KEY, layout_name(omissions->layout, column));
		pushJsonbValue(&builder, WJB_VALUE,
					   &(JsonbValue){.type = jbvBool, .val.boolean = row->omitted[column]});
	}
	pushJsonbValue(&builder, WJB_END_OBJECT, NULL);
	note = JsonbValueToJsonb(pushJsonbValue(&builder, WJB_END_OBJECT, NULL));
	aside->partial = aside->partial == NULL
						 ? note
						 : DatumGetJsonbP(DirectFunctionCall2(
							   jsonb_concat, JsonbPGetDatum(aside->partial), JsonbPGetDatum(note)));
}
