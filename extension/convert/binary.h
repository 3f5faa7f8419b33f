/*
 * binary.h
 *		Bytes that are written as text, and the numbers and bit strings that they can hold.
 *
 * All but binary_from_hex() take base64, or the bytes of a binary format, and raise on anything
 * else.
 */
#ifndef LWW_BINARY_H
#define LWW_BINARY_H

#include "decode/value.h"

/* Both return a VALUE_BYTES. */
extern const Value *binary_from_base64(const Value *value);
extern const Value *binary_from_hex(const Value *value);

/* The bytes are the unscaled integer, big-endian and in two's complement. */
extern const Value *binary_to_decimal(const Value *value, int scale);

/* The bytes are little-endian bits.  With a negative length, the result has no leading zeros. */
extern const Value *binary_to_bits(const Value *value, int length);
extern const Value *binary_bits_to_number(const Value *value);

/* Is it a string that has the length and the letters of base64?  Never raises. */
extern bool binary_could_be_base64(const Value *value);

#endif
