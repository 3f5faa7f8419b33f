/*
 * number.h
 *		Reads numbers exactly, whether or not they are in quotes.
 */
#ifndef LWW_NUMBER_H
#define LWW_NUMBER_H

#include "utils/numeric.h"

#include "decode/value.h"

/* Succeeds for an optional minus and up to 18 digits, which is nearly every integer. */
extern bool number_read_digits(const Value *value, int64 *result);

/* These raise if the scalar is no such number.  3.0 and 1e3 are integers; 3.5 is not. */
extern Numeric number_read(const Value *value);
extern int64 number_read_integer(const Value *value, Oid type);

/* Rounds to the nearest integer; returns false if that does not fit. */
extern bool number_round(Numeric number, int64 *result);

#endif
