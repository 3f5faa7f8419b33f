/*
 * expression.h
 *		A column's "expr": SQL of the sink's owner, in which $1 is the record's field.
 */
#ifndef LWW_EXPRESSION_H
#define LWW_EXPRESSION_H

#include "catalog/pg_attribute.h"

typedef struct Expression Expression;

/* Planned once, in the current memory context, and cast to the column as an INSERT would. */
extern Expression *expression_compile(const char *text, Oid parameter_type,
									  Form_pg_attribute column);

/* The same for one that runs only once a record, and so may be volatile.  It has $1 and $2. */
extern Expression *expression_compile_binary(const char *text, Oid parameter_type,
											 Form_pg_attribute column);
extern bool expression_uses_parameter(const Expression *expression);

/* The result is in the current memory context. */
extern NullableDatum expression_evaluate(Expression *expression, const NullableDatum *parameters);

#endif
