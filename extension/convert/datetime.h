/*
 * datetime.h
 *		Converts dates, times and intervals without guessing.
 */
#ifndef LWW_DATETIME_H
#define LWW_DATETIME_H

#include "convert/converter.h"

/* The ConvertFunction of all those types. */
extern Datum convert_datetime(Converter *converter, const Value *value);

#endif
