/*
 * column_map.h
 *		Where in a record each column is read from, and how: the sink's "columns", compiled.
 */
#ifndef LWW_COLUMN_MAP_H
#define LWW_COLUMN_MAP_H

#include "catalog/layout.h"
#include "convert/convert.h"
#include "envelope/envelope.h"
#include "map/expression.h"

typedef struct ColumnMap
{
	int column;
	List *fields;     /* the first that is not null is taken */
	Field *whole_key; /* and after them this, if it is a scalar */
	bool by_name;
	bool is_position;       /* it takes the position that the envelope gives, and has no fields */
	Converter *converter;   /* to the column's type, or to that of the expression's parameter */
	Expression *expression; /* or NULL */
	Expression *combine;    /* or NULL; with it, what is read is a delta */
} ColumnMap;

/* One for each mapped column, in the Layout's order.  Only deltas may have "combine". */
extern ColumnMap *column_maps_compile(const Layout *layout, const Sink *sink, Paths *paths,
									  const Envelope *envelope, bool are_deltas);

/* The column's value in the present record, or NULL.  Sets *from to where it was found. */
extern const Value *column_map_read(const ColumnMap *map, const Field **from);

/* For a column without a value: has the record emptied what would hold that? */
extern bool column_map_is_cleared(const ColumnMap *map);

/* Does any column take the field, or something that holds it? */
extern bool column_maps_read(const Layout *layout, const ColumnMap *maps, const Field *field);

/* "value.a or header.a" */
extern char *column_map_describe(const ColumnMap *map);

#endif
