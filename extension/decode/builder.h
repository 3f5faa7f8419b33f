/*
 * builder.h
 *		Builds the Values of a document in a binary format, within bounds.
 *
 * A few bytes can stand for a million nulls, or for a long name many times over.  So besides the
 * limits of value_defs.h, a document has a budget that is in proportion to its bytes.
 */
#ifndef LWW_BUILDER_H
#define LWW_BUILDER_H

#include "decode/input.h"
#include "decode/value.h"

typedef struct Builder
{
	Input input;
	Value *values;
	uint32 count;
	uint32 room; /* for Values */
	int depth;
	int64 budget; /* what is left of it, in bytes */
	char *texts;  /* where the next scalar's text goes */
	size_t texts_room;
} Builder;

/* The name of a Value that is no member of an object. */
#define NO_NAME ((Bytes){0})

extern Builder builder_begin(Input input);

/* Charges the budget for work that adds no Value, and raises if it is used up. */
extern void builder_charge(Builder *builder, int64 bytes);

/* Each adds one Value.  Texts are copied, and names are not.  The next call may move the result. */
extern Value *builder_add(Builder *builder, Bytes name, ValueKind kind, Bytes text);
extern Value *builder_add_text(Builder *builder, Bytes name, ValueKind kind, const char *text);
extern Value *builder_add_integer(Builder *builder, Bytes name, int64 number);
extern Value *builder_add_float(Builder *builder, Bytes name, uint64 bits, int size);
extern Value *builder_add_string(Builder *builder, Bytes name,
								 Bytes utf8); /* raises unless it is UTF-8 */
extern Value *builder_add_bytes(Builder *builder, Bytes name, Bytes bytes);

/* All that is added between these two goes into the container, which is known by its index. */
extern uint32 builder_open(Builder *builder, Bytes name, ValueKind kind);
extern Value *builder_close(Builder *builder, uint32 container);

extern void builder_check_utf8(const Builder *builder, Bytes bytes);

#endif
