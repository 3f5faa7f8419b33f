/*
 * place_column.h
 *		Gives a table the column _place, if its version needs it.
 */
#ifndef LWW_PLACE_COLUMN_H
#define LWW_PLACE_COLUMN_H

#include "catalog/sink.h"

/* For a sink that has just come to its table, or to its version. */
extern void place_column_provide(const Sink *sink);

#endif
