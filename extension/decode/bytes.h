/*
 * bytes.h
 *		A run of bytes that someone else owns, and the ways to read it as text or as a number.
 *
 * Results are allocated in the current memory context.
 */
#ifndef LWW_BYTES_H
#define LWW_BYTES_H

#include "port/pg_bswap.h"

typedef struct Bytes
{
	const char *data; /* NULL if there are none, which is not the same as empty */
	int len;
} Bytes;

/* The copy is followed by a NUL. */
extern Bytes bytes_copy(Bytes bytes);
extern bytea *bytes_to_bytea(Bytes bytes);

/* Sorts shorter before longer, which is quicker than a dictionary's order. */
static inline int
bytes_compare(Bytes a, Bytes b)
{
	return a.len != b.len ? a.len - b.len : memcmp(a.data, b.data, a.len);
}

static inline bool
bytes_equal_text(Bytes bytes, const char *text)
{
	return bytes_compare(bytes, (Bytes){text, strlen(text)}) == 0;
}

/* The bytes as a string in the server's encoding, or NULL if they cannot be one. */
extern char *bytes_to_server(Bytes utf8);

/* A string in the server's encoding as UTF-8. */
extern Bytes bytes_from_server(const char *string, int len);

/* Standard base64, with padding and without white space.  Reading fails on anything else. */
extern char *bytes_to_base64(Bytes bytes);
extern bool bytes_from_base64(const char *text, int len, Bytes *bytes);

/* Text from a record, made fit for a message: short, and valid in the server's encoding. */
extern char *excerpt(const char *text, int len);

/* These read an integer from an address that need not be aligned. */
static inline uint16
read_big_endian16(const char *data)
{
	uint16 number;

	memcpy(&number, data, sizeof(number));
	return pg_ntoh16(number);
}

static inline uint32
read_big_endian32(const char *data)
{
	uint32 number;

	memcpy(&number, data, sizeof(number));
	return pg_ntoh32(number);
}

static inline uint64
read_big_endian64(const char *data)
{
	uint64 number;

	memcpy(&number, data, sizeof(number));
	return pg_ntoh64(number);
}

static inline uint32
read_little_endian32(const char *data)
{
	return pg_bswap32(read_big_endian32(data));
}

static inline uint64
read_little_endian64(const char *data)
{
	return pg_bswap64(read_big_endian64(data));
}

#endif
