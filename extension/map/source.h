/*
 * source.h
 *		Where in a record each column is read from, and how: the sink's "columns", compiled.
 */
#ifndef LWW_SOURCE_H
#define LWW_SOURCE_H

#include "catalog/layout.h"
#include "convert/convert.h"
#include "envelope/envelope.h"
#include "map/expression.h"

typedef struct Source
{
	int column;
	List *fields;     /* the first that is not null is taken */
	Field *whole_key; /* and after them this, if it is a scalar */
	bool by_name;
	bool is_position;       /* the version that the envelope makes; then it has no fields */
	Converter *converter;   /* to the column's type, or to that of the expression's parameter */
	Expression *expression; /* or NULL */
	Expression *combine;    /* or NULL; with it, what is read is a delta */
} Source;

/* One for each mapped column, in the Layout's order. */
extern Source *sources_compile(const Layout *layout, const Sink *sink, Paths *paths,
							   const Envelope *envelope);

/* The column's value in the present record, or NULL.  Sets *from to where it was found. */
extern const Value *source_read(const Source *source, const Field **from);

/* "value.a or header.a" */
extern char *source_describe(const Source *source);

#endif
