/*
 * rounding.h
 *		Tells whether a conversion has changed a value, as it does when a type is too coarse.
 */
#ifndef LWW_ROUNDING_H
#define LWW_ROUNDING_H

#include "convert/converter.h"

/* Gives the converter the RoundingTests that its type and its options call for. */
extern void rounding_prepare(Converter *converter);

/* A modifier that has the scale of this one, and sets no other limit. */
extern int32 rounding_keep_scale(Oid type, int32 typmod);

#endif
