/*
 * change.c
 *		Making and copying Changes.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/datum.h"

#include "map/change.h"

Change *
change_create(const Layout *layout)
{
	int count = layout->ncolumns;
	Change *change = palloc0(MAXALIGN(sizeof(Change)) + count * (sizeof(Datum) + 3 * sizeof(bool)));

	change->values = (Datum *) ((char *) change + MAXALIGN(sizeof(Change)));
	change->nulls = (bool *) (change->values + count);
	change->omitted = change->nulls + count;
	change->unwritten = change->omitted + count;
	change->source_time = DT_NOBEGIN;
	memset(change->nulls, true, count);
	return change;
}

void
change_set_copy(const Layout *layout, Change *change, int column, NullableDatum datum)
{
	Form_pg_attribute attribute = layout_attribute(layout, column);

	if (!datum.isnull && attribute->attlen == -1)
		datum.value = PointerGetDatum(PG_DETOAST_DATUM_COPY(datum.value));
	else if (!datum.isnull)
		datum.value = datumCopy(datum.value, attribute->attbyval, attribute->attlen);
	change_set(change, column, datum);
}

void
change_set_unwritten(const Layout *layout, Change *change, int column)
{
	change_set(change, column, layout->columns[column].constant);
	change->omitted[column] = layout->columns[column].fill != NULL;
	change->unwritten[column] = true;
}

Change *
change_copy(const Layout *layout, const Change *change)
{
	Change *copy = change_create(layout);

	copy->is_delete = change->is_delete;
	copy->overwrites = change->overwrites;
	copy->is_partial = change->is_partial;
	copy->old_key = change->old_key;
	memcpy(copy->omitted, change->omitted, layout->ncolumns * sizeof(bool));
	memcpy(copy->unwritten, change->unwritten, layout->ncolumns * sizeof(bool));
	for (int i = 0; i < layout->ncolumns; i++)
		change_set_copy(layout, copy, i, (NullableDatum){change->values[i], change->nulls[i]});
	return copy;
}

int64
change_sequence(const Layout *layout, const Change *change)
{
	Datum number = change->values[layout->versions[0].column];

	if (layout->versions[0].type == INT8OID)
		return DatumGetInt64(number);
	return layout->versions[0].type == INT4OID ? DatumGetInt32(number) : DatumGetInt16(number);
}
