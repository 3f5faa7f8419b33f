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

/* The type that such a value is by nature. */
extern Oid encoding_natural_type(Encoding encoding);

/* The value as it would be written plainly for a column of this base type. */
extern const Value *encoding_resolve(const Value *value, Oid type);

extern const Value *value_from_integer(int64 number, Encoding encoding);

/* As Kafka has it: milliseconds since 1970. */
extern const Value *value_from_timestamp(TimestampTz time);

#define encoding_is_epoch(encoding)                                                                \
	((encoding) >= ENCODING_EPOCH_DAYS && (encoding) <= ENCODING_EPOCH_NS)

/* The time that a value in an epoch encoding stands for. */
extern TimestampTz encoding_read_epoch(const Value *value);

/* json_text.c: a container, with its JSON text if it came from a format that has none. */
extern const Value *value_with_text(const Value *container);

/* A scalar of a binary format as it would be within such a text. */
extern const Value *value_as_json(const Value *scalar);

/* binary.c: all but binary_from_hex take base64, or the bytes of a binary format. */
extern const Value *binary_from_base64(const Value *value);
extern const Value *binary_from_hex(const Value *value);
extern const Value *binary_to_decimal(const Value *value, int scale);
extern const Value *binary_to_bits(const Value *value, int length);
extern const Value *binary_bits_to_number(const Value *value);
extern bool binary_could_be_base64(const Value *value);

/* debezium_types.c: an object as a literal, or NULL if it is none of these. */
extern const char *debezium_structured_time(const Value *value);
extern const char *debezium_shape(const Value *value, Oid type);

/* Raises if the object has no such scalar. */
extern const Value *value_scalar_member(const Value *object, const char *name);

#endif
