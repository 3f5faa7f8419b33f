/*
 * cursor.h
 *		Reads the pieces of a binary format, and never past the end.
 */
#ifndef LWW_CURSOR_H
#define LWW_CURSOR_H

#include "compat.h"
#include "decode/record.h"

typedef struct Cursor
{
	const uint8 *at;
	const uint8 *end;
	const char *what; /* "value", "key" or "schema" */
	const char *format;
} Cursor;

pg_noreturn static inline void
cursor_refuse(const Cursor *cursor, const char *why)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("record's %s is not valid %s", cursor->what, cursor->format),
			errdetail("%s", why));
}

/* Another cursor, for some of the same input. */
static inline Cursor
cursor_within(const Cursor *outer, Bytes bytes)
{
	return (Cursor){(const uint8 *) bytes.data, (const uint8 *) bytes.data + bytes.len, outer->what,
					outer->format};
}

static inline Cursor
cursor_over(Bytes bytes, const char *what, const char *format)
{
	return cursor_within(&(Cursor){.what = what, .format = format}, bytes);
}

static inline Bytes
cursor_bytes(Cursor *cursor, uint64 len)
{
	if (len > (uint64) (cursor->end - cursor->at))
		cursor_refuse(cursor, "It ends too soon: it was cut off, or written with another schema.");
	cursor->at += len;
	return (Bytes){(const char *) cursor->at - len, (int) len};
}

static inline uint64
cursor_varint(Cursor *cursor)
{
	uint64 number = 0;

	for (int shift = 0;; shift += 7)
	{
		uint8 byte = *cursor_bytes(cursor, 1).data;

		if (shift == 63 && byte > 1)
			cursor_refuse(cursor, "It has an integer of more than 64 bits.");
		number |= (uint64) (byte & 0x7F) << shift;
		if (byte < 0x80)
			return number;
	}
}

static inline int64
from_zigzag(uint64 number)
{
	return (int64) (number >> 1) ^ -(int64) (number & 1);
}

static inline uint64
cursor_little_endian(Cursor *cursor, int len)
{
	Bytes bytes = cursor_bytes(cursor, len);
	uint64 number = 0;

	for (int i = 0; i < len; i++)
		number |= (uint64) (uint8) bytes.data[i] << 8 * i;
	return number;
}

#endif
