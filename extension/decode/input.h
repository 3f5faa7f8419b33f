/*
 * input.h
 *		Reads the pieces of a binary format from left to right, and raises rather than pass the end.
 */
#ifndef LWW_INPUT_H
#define LWW_INPUT_H

#include "compat.h"
#include "decode/bytes.h"

typedef struct Input
{
	const uint8 *at;
	const uint8 *end;

	/* These two are for error messages. */
	const char *what; /* "value", "key" or "schema" */
	const char *format;
} Input;

pg_noreturn static inline void
input_refuse(const Input *input, const char *why)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("record's %s is not valid %s", input->what, input->format),
			errdetail("%s", why));
}

/* An Input for a part of another, whose errors name the same key or value. */
static inline Input
input_within(const Input *outer, Bytes bytes)
{
	return (Input){(const uint8 *) bytes.data, (const uint8 *) bytes.data + bytes.len, outer->what,
				   outer->format};
}

static inline Input
input_over(Bytes bytes, const char *what, const char *format)
{
	return input_within(&(Input){.what = what, .format = format}, bytes);
}

static inline Bytes
input_take(Input *input, uint64 len)
{
	if (len > (uint64) (input->end - input->at))
		input_refuse(input, "It ends too soon: it was cut off, or written with another schema.");
	input->at += len;
	return (Bytes){(const char *) input->at - len, (int) len};
}

/* Seven bits a byte, the lowest first, as in both Avro and Protobuf. */
static inline uint64
input_varint(Input *input)
{
	uint64 number = 0;

	for (int shift = 0;; shift += 7)
	{
		uint8 byte = *input_take(input, 1).data;

		if (shift == 63 && byte > 1)
			input_refuse(input, "It has an integer of more than 64 bits.");
		number |= (uint64) (byte & 0x7F) << shift;
		if (byte < 0x80)
			return number;
	}
}

/* Both formats number the signed integers in the order 0, -1, 1, -2 and so on. */
static inline int64
from_zigzag(uint64 number)
{
	return (int64) (number >> 1) ^ -(int64) (number & 1);
}

static inline uint32
input_fixed32(Input *input)
{
	return read_little_endian32(input_take(input, sizeof(uint32)).data);
}

static inline uint64
input_fixed64(Input *input)
{
	return read_little_endian64(input_take(input, sizeof(uint64)).data);
}

#endif
