/*
 * encoding.h
 *		Values that stand for something else: a count of milliseconds for a time, and the like.
 */
#ifndef LWW_ENCODING_H
#define LWW_ENCODING_H

#include "decode/decode.h"

extern const Value *value_from_integer(int64 number, Encoding encoding);

/* As Kafka has it: milliseconds since 1970. */
extern const Value *value_from_timestamp(TimestampTz time);

#define encoding_is_epoch(encoding)                                                                \
	((encoding) >= ENCODING_EPOCH_DAYS && (encoding) <= ENCODING_EPOCH_NS)

/* The time that a value in an epoch encoding stands for. */
extern TimestampTz encoding_read_epoch(const Value *value);

#endif
