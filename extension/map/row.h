/*
 * row.h
 *		A row of a target table in memory, and how two of them compare.
 *
 * A key, a version and a tombstone are Rows too, in which only the key columns, the version
 * columns, or both are set.
 */
#ifndef LWW_ROW_H
#define LWW_ROW_H

#include "catalog/layout.h"

/* Each array is indexed by the columns of the Layout. */
typedef struct Row
{
	Datum *values;
	bool *nulls;
	bool *omitted;            /* the record left it out, and its default is not a constant */
	bool *unwritten;          /* the record leaves it as it is; follows "omitted" in memory */
	TransactionId written_by; /* if it has been read from the table */
} Row;

/* All of its columns are null. */
extern Row *row_create(const Layout *layout);

/* The same for a Row within a larger struct, whose arrays go into the zeroed room given. */
extern void row_init(const Layout *layout, Row *row, char *room);
#define row_room(layout) ((layout)->ncolumns * (sizeof(Datum) + 3 * sizeof(bool)))

/* Another Row with the same values, which are not copied. */
extern Row *row_share(const Layout *layout, const Row *row);

/* These copy the values, detoasted, into the current memory context. */
extern Row *row_copy(const Layout *layout, const Row *row);
extern void row_copy_into(const Layout *layout, Row *to, const Row *from);
extern void row_set_copy(const Layout *layout, Row *row, int column, NullableDatum datum);

/* Makes it a column that no record has written, which shows its default. */
extern void row_set_unwritten(const Layout *layout, Row *row, int column);

static inline NullableDatum
row_get(const Row *row, int column)
{
	return (NullableDatum){row->values[column], row->nulls[column]};
}

static inline void
row_set(Row *row, int column, NullableDatum datum)
{
	row->values[column] = datum.value;
	row->nulls[column] = datum.isnull;
}

/* Keys that the table's unique index takes for equal compare as equal, and have one hash. */
extern int key_compare(const Layout *layout, const Row *a, const Row *b);
extern uint32 key_hash(const Layout *layout, const Row *key);

extern bool has_version(const Layout *layout, const Row *row);

/* "incoming" has a version.  A stored row without one was there before the sink, and is lower. */
extern int version_compare(const Layout *layout, const Row *incoming, const Row *stored);

/* The same against a tombstone.  One without a version is an erasure, which is above all. */
extern int tombstone_compare(const Layout *layout, const Row *incoming, const Row *tombstone);
#define is_erasure(layout, tombstone) (!has_version(layout, tombstone))

/* "bound" is a version, or NULL for one that nothing is at or below. */
extern bool is_at_or_below(const Layout *layout, const Row *incoming, const Row *bound);

/* The order that settles ties.  It is arbitrary but fixed, and works for every type. */
extern int column_compare(const Layout *layout, int column, const Row *a, const Row *b);

/* The same where both rows know what they omit.  That is then below any value, and not equal to
 * all. */
extern int column_rank(const Layout *layout, int column, const Row *a, const Row *b);

/* Values that column_compare() takes for equal have one hash, in every release. */
extern uint32 column_hash(const Layout *layout, int column, const Row *row);

/* Was the stored row written before the column came to be mapped as it is now? */
extern bool column_is_outdated(const Layout *layout, const Row *stored, int column);

#endif
