/*
 * tape.c
 *		Builds the Values of a document in a binary format, within bounds.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "decode/decode.h"
#include "decode/tape.h"

/* A Value costs its name, its text and this. */
#define VALUE_COST 16
#define BASE_BUDGET (256 * 1024)
#define BUDGET_PER_BYTE 256
#define MAX_BUDGET (8 * (int64) RECORD_MAX_BYTES)

#define FIRST_VALUES 64
#define TEXTS_BLOCK 1024

Tape
tape_begin(Cursor input)
{
	return (Tape){
		.input = input,
		.values = palloc(FIRST_VALUES * sizeof(Value)),
		.room = FIRST_VALUES,
		.budget = Min(BASE_BUDGET + BUDGET_PER_BYTE * (int64) (input.end - input.at), MAX_BUDGET),
	};
}

void
tape_spend(Tape *tape, int64 bytes)
{
	CHECK_FOR_INTERRUPTS();
	if ((tape->budget -= bytes) < 0)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("record's %s stands for too much", tape->input.what),
				errdetail("With its names it may take %d kB, and %d times its own size.",
						  BASE_BUDGET / 1024, BUDGET_PER_BYTE));
}

/* Where a text of up to this length can be written, and its terminator. */
static inline char *
room_for_text(Tape *tape, size_t len)
{
	if (len >= tape->texts_room)
	{
		tape->texts_room = Max(len + 1, TEXTS_BLOCK);
		tape->texts = palloc(tape->texts_room);
	}
	return tape->texts;
}

/* Its text is what has just been written there. */
static inline Value *
add_written(Tape *tape, Bytes name, ValueKind kind, int len, Encoding encoding)
{
	Value *value;

	tape_spend(tape, (int64) VALUE_COST + name.len + len);
	if (tape->count == tape->room)
	{
		if (tape->count >= VALUE_MAX_COUNT)
			decode_refuse_count(tape->input.what);
		tape->room *= 2;
		tape->values = repalloc(tape->values, tape->room * sizeof(Value));
	}
	value = &tape->values[tape->count++];
	*value = (Value){.name = name.data,
					 .name_len = name.len,
					 .text = tape->texts,
					 .len = len,
					 .span = 1,
					 .kind = kind,
					 .is_binary = true,
					 .encoding = encoding};
	tape->texts[len] = '\0';
	tape->texts += len + 1;
	tape->texts_room -= len + 1;
	return value;
}

Value *
tape_add(Tape *tape, Bytes name, ValueKind kind, Bytes text)
{
	memcpy(room_for_text(tape, text.len), text.data, text.len);
	return add_written(tape, name, kind, text.len,
					   kind == VALUE_STRING ? ENCODING_PLAIN : ENCODING_NONE);
}

Value *
tape_add_text(Tape *tape, Bytes name, ValueKind kind, const char *text)
{
	return tape_add(tape, name, kind, (Bytes){text, strlen(text)});
}

Value *
tape_add_integer(Tape *tape, Bytes name, int64 number)
{
	return add_written(tape, name, VALUE_NUMBER, pg_lltoa(number, room_for_text(tape, MAXINT8LEN)),
					   ENCODING_INTEGER);
}

/* The shortest digits that give the same bits.  As in JSON, NaN and the infinities are strings. */
Value *
tape_add_float(Tape *tape, Bytes name, uint64 bits, int size)
{
	char *text = room_for_text(tape, DOUBLE_SHORTEST_DECIMAL_LEN);
	uint32 narrow_bits = bits;
	float narrow;
	double wide;
	int len;

	memcpy(&narrow, &narrow_bits, sizeof(narrow));
	memcpy(&wide, &bits, sizeof(wide));
	len = size == sizeof(narrow) ? float_to_shortest_decimal_bufn(narrow, text)
								 : double_to_shortest_decimal_bufn(wide, text);
	return add_written(
		tape, name, isfinite(size == sizeof(narrow) ? narrow : wide) ? VALUE_NUMBER : VALUE_STRING,
		len, ENCODING_FLOAT);
}

/* A NUL is valid here, and stops PostgreSQL's check. */
void
tape_check_utf8(const Tape *tape, Bytes bytes)
{
	for (int at = 0;
		 (at += pg_encoding_verifymbstr(PG_UTF8, bytes.data + at, bytes.len - at)) < bytes.len;
		 at++)
		if (bytes.data[at] != '\0')
			cursor_refuse(&tape->input, "It has a string that is not UTF-8.");
}

Value *
tape_add_string(Tape *tape, Bytes name, Bytes utf8)
{
	tape_check_utf8(tape, utf8);
	return tape_add(tape, name, VALUE_STRING, utf8);
}

Value *
tape_add_bytes(Tape *tape, Bytes name, Bytes bytes)
{
	Value *value = tape_add(tape, name, VALUE_BYTES, bytes);

	value->encoding = ENCODING_BASE64;
	return value;
}

uint32
tape_open(Tape *tape, Bytes name, ValueKind kind)
{
	if (tape->depth++ == VALUE_MAX_DEPTH)
		decode_refuse_depth(tape->input.what);
	tape_add_text(tape, name, kind, "");
	return tape->count - 1;
}

Value *
tape_close(Tape *tape, uint32 container)
{
	tape->depth--;
	tape->values[container].span = tape->count - container;
	return &tape->values[container];
}
