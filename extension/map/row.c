/*
 * row.c
 *		Makes, copies and compares Rows.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/tupmacs.h"
#include "common/hashfn.h"
#include "utils/datum.h"

#include "compat.h"
#include "decode/record.h"
#include "map/row.h"

void
row_init(const Layout *layout, Row *row, char *room)
{
	int count = layout->ncolumns;

	row->values = (Datum *) room;
	row->nulls = (bool *) (row->values + count);
	row->omitted = row->nulls + count;
	row->unwritten = row->omitted + count;
	memset(row->nulls, true, count);
}

Row *
row_create(const Layout *layout)
{
	Row *row = palloc0(MAXALIGN(sizeof(Row)) + row_room(layout));

	row_init(layout, row, (char *) row + MAXALIGN(sizeof(Row)));
	return row;
}

void
row_set_copy(const Layout *layout, Row *row, int column, NullableDatum datum)
{
	Form_pg_attribute attribute = layout_attribute(layout, column);

	if (!datum.isnull && attribute->attlen == -1)
		datum.value = PointerGetDatum(PG_DETOAST_DATUM_COPY(datum.value));
	else if (!datum.isnull)
		datum.value = datumCopy(datum.value, attribute->attbyval, attribute->attlen);
	row_set(row, column, datum);
}

void
row_set_unwritten(const Layout *layout, Row *row, int column)
{
	row_set(row, column, layout->columns[column].constant);
	row->omitted[column] = layout->columns[column].fill != NULL;
	row->unwritten[column] = true;
}

void
row_copy_into(const Layout *layout, Row *to, const Row *from)
{
	memcpy(to->omitted, from->omitted, layout->ncolumns * sizeof(bool));
	memcpy(to->unwritten, from->unwritten, layout->ncolumns * sizeof(bool));
	for (int i = 0; i < layout->ncolumns; i++)
		row_set_copy(layout, to, i, row_get(from, i));
}

Row *
row_copy(const Layout *layout, const Row *row)
{
	Row *copy = row_create(layout);

	row_copy_into(layout, copy, row);
	return copy;
}

Row *
row_share(const Layout *layout, const Row *row)
{
	Row *shared = row_create(layout);

	memcpy(shared->values, row->values, layout->ncolumns * sizeof(Datum));
	memcpy(shared->nulls, row->nulls, layout->ncolumns * sizeof(bool));
	memcpy(shared->omitted, row->omitted, layout->ncolumns * sizeof(bool));
	memcpy(shared->unwritten, row->unwritten, layout->ncolumns * sizeof(bool));
	shared->written_by = row->written_by;
	return shared;
}

static inline int
columns_compare(const SortColumn *columns, int count, const Row *a, const Row *b)
{
	for (const SortColumn *sort = columns; sort < columns + count; sort++)
	{
		int order = ApplySortComparator(a->values[sort->column], false, b->values[sort->column],
										false, (SortSupport) &sort->order);

		if (order != 0)
			return order;
	}
	return 0;
}

int
key_compare(const Layout *layout, const Row *a, const Row *b)
{
	return columns_compare(layout->keys, layout->nkeys, a, b);
}

/* A column whose type has no hash function that agrees with its equality is left out. */
uint32
key_hash(const Layout *layout, const Row *key)
{
	uint32 hash = 0;

	for (const SortColumn *sort = layout->keys; sort < layout->keys + layout->nkeys; sort++)
		if (sort->hash != NULL)
			hash = hash_combine(hash, DatumGetUInt32(FunctionCall1Coll(sort->hash, sort->collation,
																	   key->values[sort->column])));
	return hash;
}

bool
has_version(const Layout *layout, const Row *row)
{
	for (int i = 0; i < layout->nversions; i++)
		if (row->nulls[layout->versions[i].column])
			return false;
	return true;
}

int
version_compare(const Layout *layout, const Row *incoming, const Row *stored)
{
	if (!has_version(layout, stored))
		return 1;
	return columns_compare(layout->versions, layout->nversions, incoming, stored);
}

int
tombstone_compare(const Layout *layout, const Row *incoming, const Row *tombstone)
{
	if (is_erasure(layout, tombstone))
		return -1;
	return columns_compare(layout->versions, layout->nversions, incoming, tombstone);
}

bool
is_at_or_below(const Layout *layout, const Row *incoming, const Row *bound)
{
	return bound != NULL && version_compare(layout, incoming, bound) <= 0;
}

/* A value's bytes, the same whether it was just converted or has been stored and toasted. */
static Bytes
image_of(Form_pg_attribute attribute, Datum value, Datum *buffer)
{
	struct varlena *detoasted;

	if (attribute->attbyval)
	{
		store_att_byval(buffer, value, attribute->attlen);
		return (Bytes){(char *) buffer, attribute->attlen};
	}
	if (attribute->attlen > 0)
		return (Bytes){DatumGetPointer(value), attribute->attlen};
	detoasted = PG_DETOAST_DATUM_PACKED(value);
	return (Bytes){VARDATA_ANY(detoasted), VARSIZE_ANY_EXHDR(detoasted)};
}

static int
image_compare(Form_pg_attribute attribute, Datum left, Datum right)
{
	Datum buffers[2];
	Bytes a = image_of(attribute, left, &buffers[0]);
	Bytes b = image_of(attribute, right, &buffers[1]);
	int order = memcmp(a.data, b.data, Min(a.len, b.len));

	return order != 0 ? order : a.len - b.len;
}

/* NULL is lowest, so that a replay fills a column that was added later. */
int
column_compare(const Layout *layout, int column, const Row *a, const Row *b)
{
	if (a->omitted[column] || b->omitted[column])
		return 0;
	if (a->nulls[column] || b->nulls[column])
		return b->nulls[column] - a->nulls[column];
	return image_compare(layout_attribute(layout, column), a->values[column], b->values[column]);
}

int
column_rank(const Layout *layout, int column, const Row *a, const Row *b)
{
	if (a->omitted[column] != b->omitted[column])
		return b->omitted[column] - a->omitted[column];
	return column_compare(layout, column, a, b);
}

uint32
column_hash(const Layout *layout, int column, const Row *row)
{
	Datum buffer;
	Bytes image;

	if (row->nulls[column])
		return 0;
	image = image_of(layout_attribute(layout, column), row->values[column], &buffer);
	return hash_bytes((const unsigned char *) image.data, (int) image.len);
}

bool
column_is_outdated(const Layout *layout, const Row *stored, int column)
{
	TransactionId since = layout->columns[column].mapped_since;

	return TransactionIdIsValid(stored->written_by) && TransactionIdIsValid(since) &&
		   TransactionIdPrecedes(stored->written_by, since);
}
