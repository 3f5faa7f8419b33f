/*
 * scalar.h
 *		The ConvertFunctions of the simple types.  convert.c says which type has which.
 */
#ifndef LWW_SCALAR_H
#define LWW_SCALAR_H

#include "convert/converter.h"

extern Datum convert_integer(Converter *converter, const Value *value);
extern Datum convert_string(Converter *converter, const Value *value);
extern Datum convert_short_string(Converter *converter, const Value *value);
extern Datum convert_fraction(Converter *converter, const Value *value);
extern Datum convert_bits(Converter *converter, const Value *value);
extern Datum convert_uuid(Converter *converter, const Value *value);
extern Datum convert_money(Converter *converter, const Value *value);
extern Datum convert_json(Converter *converter, const Value *value);
extern Datum convert_bytea(Converter *converter, const Value *value);

#endif
