/*
 * value_defs.h
 *		The layout of a decoded document, which is what every format is turned into.
 *
 * A document is one array of Values in document order, in which a container is followed by all
 * that it holds.  This header is shared with C++, so it includes nothing of PostgreSQL's.
 */
#ifndef LWW_VALUE_DEFS_H
#define LWW_VALUE_DEFS_H

#include <stdint.h>

/* The most that a document may hold; anything more is a bad record. */
#define VALUE_MAX_DEPTH 256
#define VALUE_MAX_COUNT (1 << 23)

typedef enum ValueKind
{
	VALUE_NULL,
	VALUE_BOOLEAN, /* the text is "true" or "false" */
	VALUE_NUMBER,  /* the text is its digits as written: no number passes through a double */
	VALUE_STRING,  /* the text is valid UTF-8, which may hold NULs */
	VALUE_BYTES,   /* the text is any bytes */
	VALUE_ARRAY,   /* a container's text is its JSON, not terminated; empty if is_binary */
	VALUE_OBJECT,
} ValueKind;

/* What a number or a string stands for, where that cannot be seen from the value itself. */
typedef enum Encoding
{
	ENCODING_NONE,

	/* The value is just what it seems to be, and a schema or a setting has said so. */
	ENCODING_PLAIN,
	ENCODING_INTEGER,
	ENCODING_FLOAT,

	/* A point in time, counted from 1970. */
	ENCODING_EPOCH_DAYS,
	ENCODING_EPOCH_S,
	ENCODING_EPOCH_MS,
	ENCODING_EPOCH_US,
	ENCODING_EPOCH_NS,

	/* A length of time, or a time of day. */
	ENCODING_SECONDS,
	ENCODING_MILLISECONDS,
	ENCODING_MICROSECONDS,
	ENCODING_NANOSECONDS,

	ENCODING_BASE64,
	ENCODING_HEX,
	ENCODING_DECIMAL, /* base64 of the unscaled integer, or {"scale", "value"} */
	ENCODING_BITS,    /* base64; the scale is how many */
	ENCODING_JSON,
	ENCODING_GEOMETRY,
	ENCODING_SPARSE_VECTOR,
} Encoding;

/* Must such a value be worked out, rather than be read as it stands? */
#define encoding_is_indirect(encoding) ((encoding) > ENCODING_FLOAT)

#define SCALE_UNKNOWN INT16_MIN

typedef struct Value
{
	const char *name; /* of an object's member, in UTF-8; not terminated */
	const char *text; /* a scalar's is followed by a NUL */
	uint32_t name_len;
	uint32_t len;
	uint32_t span;          /* how many Values it takes, counting itself and all that it holds */
	uint8_t kind : 6;       /* a ValueKind */
	uint8_t is_implied : 1; /* it was not sent, and is the zero that its format then stands for */
	uint8_t is_binary : 1;  /* it came in a binary format, so its bytes are not base64 */
	uint8_t encoding;       /* an Encoding */
	int16_t scale;          /* of a decimal or a string of bits; or SCALE_UNKNOWN */
} Value;

#define value_is_container(value) ((value)->kind >= VALUE_ARRAY)
#define value_lacks_text(value) (value_is_container(value) && (value)->len == 0)
#define value_is_null(value) ((value) == NULL || (value)->kind == VALUE_NULL)

#define for_each_child(child, container)                                                           \
	for (const Value *(child) = (container) + 1; (child) < (container) + (container)->span;        \
		 (child) += (child)->span)

#endif
