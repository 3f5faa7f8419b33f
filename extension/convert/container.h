/*
 * container.h
 *		Converts arrays, composites and hstore, part by part.
 */
#ifndef LWW_CONTAINER_H
#define LWW_CONTAINER_H

#include "access/tupdesc.h"

#include "convert/converter.h"

/* Makes a converter that of an array, whose elements go through "element". */
extern void container_prepare_array(Converter *converter, Oid element_type, Converter *element);

/* Makes it that of a row, with a converter for each attribute and NULL for a dropped one. */
extern void container_prepare_composite(Converter *converter, TupleDesc desc,
										Converter **attributes);

extern Datum convert_hstore(Converter *converter, const Value *value);

#endif
