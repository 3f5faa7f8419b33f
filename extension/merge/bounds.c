/*
 * bounds.c
 *		Keeps a target's floor and horizon, each as the texts of its version columns.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "catalog/role.h"
#include "merge/bounds.h"

char *
column_to_text(const Layout *layout, const Change *change, int column)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(layout_attribute(layout, column)->atttypid, &output, &is_varlena);
	return change->nulls[column] ? NULL : OidOutputFunctionCall(output, change->values[column]);
}

/* A version need not satisfy its column's modifier or domain, but a value must. */
void
column_from_text(const Layout *layout, Change *change, int column, char *text)
{
	Form_pg_attribute attribute = layout_attribute(layout, column);
	bool is_version = layout->columns[column].role == ROLE_VERSION;
	Oid input;
	Oid parameter;

	getTypeInputInfo(is_version ? getBaseType(attribute->atttypid) : attribute->atttypid, &input,
					 &parameter);
	change_set(change, column,
			   (NullableDatum){text ? OidInputFunctionCall(input, text, parameter,
														   is_version ? -1 : attribute->atttypmod)
									: 0,
							   text == NULL});
}

List *
version_to_texts(const Layout *layout, const Change *version)
{
	List *texts = NIL;

	for (int i = 0; version != NULL && has_version(layout, version) && i < layout->nversions; i++)
		texts = lappend(texts, column_to_text(layout, version, layout->versions[i].column));
	return texts;
}

const Change *
version_from_texts(const Layout *layout, List *texts)
{
	Change *version = change_create(layout);

	for (int i = 0; i < Min(layout->nversions, list_length(texts)); i++)
		column_from_text(layout, version, layout->versions[i].column, list_nth(texts, i));
	return version;
}

Bounds
bounds_load(const Layout *layout)
{
	Rows rows =
		catalog_query("SELECT floor, horizon, any_partial FROM lww.target WHERE relation = $1",
					  arg_datum(REGCLASSOID, layout->relid));
	List *floor = rows_strings(rows, 0, "floor");
	List *horizon = rows_strings(rows, 0, "horizon");
	Bounds bounds = {.any_partial = rows_bool(rows, 0, "any_partial")};
	int level;

	if (floor == NIL && horizon == NIL)
		return bounds;
	level = guc_pin_conversion();
	bounds.floor = floor != NIL ? version_from_texts(layout, floor) : NULL;
	bounds.horizon = horizon != NIL ? version_from_texts(layout, horizon) : NULL;
	guc_restore(level);
	return bounds;
}

static void
store_bound(const Layout *layout, const char *name, const Change *version)
{
	int level = guc_pin_conversion();

	catalog_query(psprintf("UPDATE lww.target SET %s = nullif($2, '{}') WHERE relation = $1", name),
				  arg_datum(REGCLASSOID, layout->relid),
				  arg_strings(version_to_texts(layout, version)));
	guc_restore(level);
}

void
bounds_store_floor(const Layout *layout, const Change *floor)
{
	store_bound(layout, "floor", floor);
}

void
bounds_store_horizon(const Layout *layout, const Change *horizon)
{
	store_bound(layout, "horizon", horizon);
}

void
bounds_note_partial(const Layout *layout, Bounds *bounds)
{
	catalog_query(
		"UPDATE lww.target SET any_partial = true WHERE relation = $1 AND NOT any_partial",
		arg_datum(REGCLASSOID, layout->relid));
	bounds->any_partial = true;
}
