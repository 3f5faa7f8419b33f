/*
 * tape.h
 *		Builds the Values of a document in a binary format, within bounds.
 *
 * A few bytes can stand for a million nulls, or for a long name many times over.  So besides the
 * limits of value.h, a document has a budget that is in proportion to its bytes.
 */
#ifndef LWW_TAPE_H
#define LWW_TAPE_H

#include "decode/cursor.h"
#include "decode/value.h"

typedef struct Tape
{
	Cursor input;
	Value *values;
	uint32 count;
	uint32 room;
	int depth;
	int64 budget;
	char *texts; /* room for those of scalars */
	size_t texts_room;
} Tape;

/* The name of a Value that is no member of an object. */
#define NO_NAME ((Bytes){0})

extern Tape tape_begin(Cursor input);

/* Counts work that adds no Value. */
extern void tape_spend(Tape *tape, int64 bytes);

/* Texts are copied, and names are not.  A result is good until the next call. */
extern Value *tape_add(Tape *tape, Bytes name, ValueKind kind, Bytes text);
extern Value *tape_add_text(Tape *tape, Bytes name, ValueKind kind, const char *text);
extern Value *tape_add_integer(Tape *tape, Bytes name, int64 number);
extern Value *tape_add_float(Tape *tape, Bytes name, uint64 bits, int size);
extern Value *tape_add_string(Tape *tape, Bytes name, Bytes utf8); /* raises if it is not */
extern Value *tape_add_bytes(Tape *tape, Bytes name, Bytes bytes);

/* All that is added between these is in the container. */
extern uint32 tape_open(Tape *tape, Bytes name, ValueKind kind);
extern Value *tape_close(Tape *tape, uint32 container);

extern void tape_check_utf8(const Tape *tape, Bytes bytes);

#endif
