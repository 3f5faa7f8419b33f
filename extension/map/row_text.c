/*
 * row_text.c
 *		The text forms in which versions and values are kept aside.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "map/row_text.h"

char *
column_to_text(const Layout *layout, const Row *row, int column)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(layout_attribute(layout, column)->atttypid, &output, &is_varlena);
	return row->nulls[column] ? NULL : OidOutputFunctionCall(output, row->values[column]);
}

/* A version need not satisfy its column's modifier or domain, but a value must. */
void
column_from_text(const Layout *layout, Row *row, int column, char *text)
{
	Form_pg_attribute attribute = layout_attribute(layout, column);
	bool is_version = layout->columns[column].role == ROLE_VERSION;
	Oid input;
	Oid parameter;

	getTypeInputInfo(is_version ? getBaseType(attribute->atttypid) : attribute->atttypid, &input,
					 &parameter);
	row_set(row, column,
			(NullableDatum){text ? OidInputFunctionCall(input, text, parameter,
														is_version ? -1 : attribute->atttypmod)
								 : 0,
							text == NULL});
}

List *
version_to_texts(const Layout *layout, const Row *version)
{
	List *texts = NIL;

	for (int i = 0; version != NULL && has_version(layout, version) && i < layout->nversions; i++)
		texts = lappend(texts, column_to_text(layout, version, layout->versions[i].column));
	return texts;
}

Row *
version_from_texts(const Layout *layout, List *texts)
{
	Row *version = row_create(layout);

	for (int i = 0; i < Min(layout->nversions, list_length(texts)); i++)
		column_from_text(layout, version, layout->versions[i].column, list_nth(texts, i));
	return version;
}
