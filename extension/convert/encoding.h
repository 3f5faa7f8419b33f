/*
 * encoding.h
 *		Values that stand for something else: a count of milliseconds for a time, and the like.
 *
 * An encoding comes from a record's schema or from a column's "as".  It is never guessed.
 */
#ifndef LWW_ENCODING_H
#define LWW_ENCODING_H

#include "decode/decode.h"

/* The encoding that "as" names; raises if there is none. */
extern Encoding encoding_by_name(const char *name);

/* The type that such a value has if no column says otherwise. */
extern Oid encoding_natural_type(Encoding encoding);

/* Rewrites an encoded value as it would be written plainly for a column of this base type. */
extern const Value *encoding_resolve(const Value *value, Oid type);

/* A copy of the value that has this encoding. */
extern const Value *value_encoded_as(const Value *value, Encoding encoding, int16 scale);

#define encoding_is_epoch(encoding)                                                                \
	((encoding) >= ENCODING_EPOCH_DAYS && (encoding) <= ENCODING_EPOCH_NS)

/* The time that a value in an epoch encoding stands for. */
extern TimestampTz encoding_read_epoch(const Value *value);

#endif
