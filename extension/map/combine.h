/*
 * combine.h
 *		A column's "combine": how a delta joins the value that the row has.
 */
#ifndef LWW_COMBINE_H
#define LWW_COMBINE_H

#include "catalog/layout.h"
#include "map/expression.h"

/* $1 is the old value and $2 the delta, never null.  Both are without the column's domain. */
extern Expression *combine_compile(const Layout *layout, int column, const char *combine);

#endif
