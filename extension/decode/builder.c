/*
 * builder.c
 *		Builds the Values of a document in a binary format, within bounds.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "decode/builder.h"
#include "decode/record.h"

/* A Value costs the budget the bytes of its name and text, and this many more. */
#define VALUE_COST 16
#define BASE_BUDGET (256 * 1024)
#define BUDGET_PER_BYTE 256
#define MAX_BUDGET (8 * (int64) RECORD_MAX_BYTES)

#define FIRST_VALUES 64
#define TEXTS_BLOCK 1024

Builder
builder_begin(Input input)
{
	return (Builder){
		.input = input,
		.values = palloc(FIRST_VALUES * sizeof(Value)),
		.room = FIRST_VALUES,
		.budget = Min(BASE_BUDGET + BUDGET_PER_BYTE * (int64) (input.end - input.at), MAX_BUDGET),
	};
}

void
builder_charge(Builder *builder, int64 bytes)
{
	CHECK_FOR_INTERRUPTS();
	if ((builder->budget -= bytes) < 0)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("record's %s stands for too much", builder->input.what),
				errdetail("With its names it may take %d kB, and %d times its own size.",
						  BASE_BUDGET / 1024, BUDGET_PER_BYTE));
}

/* Returns a place for a text of up to this length and its terminator. */
static inline char *
room_for_text(Builder *builder, size_t len)
{
	if (len >= builder->texts_room)
	{
		builder->texts_room = Max(len + 1, TEXTS_BLOCK);
		builder->texts = palloc(builder->texts_room);
	}
	return builder->texts;
}

/* Adds a Value whose text the caller has just written where room_for_text() said. */
static inline Value *
add_written(Builder *builder, Bytes name, ValueKind kind, int len, Encoding encoding)
{
	Value *value;

	builder_charge(builder, (int64) VALUE_COST + name.len + len);
	if (builder->count == builder->room)
	{
		if (builder->count >= VALUE_MAX_COUNT)
			value_refuse_count(builder->input.what);
		builder->room *= 2;
		builder->values = repalloc(builder->values, builder->room * sizeof(Value));
	}
	value = &builder->values[builder->count++];
	*value = (Value){.name = name.data,
					 .name_len = name.len,
					 .text = builder->texts,
					 .len = len,
					 .span = 1,
					 .kind = kind,
					 .is_binary = true,
					 .encoding = encoding};
	builder->texts[len] = '\0';
	builder->texts += len + 1;
	builder->texts_room -= len + 1;
	return value;
}

Value *
builder_add(Builder *builder, Bytes name, ValueKind kind, Bytes text)
{
	memcpy(room_for_text(builder, text.len), text.data, text.len);
	return add_written(builder, name, kind, text.len,
					   kind == VALUE_STRING ? ENCODING_PLAIN : ENCODING_NONE);
}

Value *
builder_add_text(Builder *builder, Bytes name, ValueKind kind, const char *text)
{
	return builder_add(builder, name, kind, (Bytes){text, strlen(text)});
}

Value *
builder_add_integer(Builder *builder, Bytes name, int64 number)
{
	return add_written(builder, name, VALUE_NUMBER,
					   pg_lltoa(number, room_for_text(builder, MAXINT8LEN)), ENCODING_INTEGER);
}

/* Writes the fewest digits that give the same bits.  As in JSON, NaN and infinities are strings. */
Value *
builder_add_float(Builder *builder, Bytes name, uint64 bits, int size)
{
	char *text = room_for_text(builder, DOUBLE_SHORTEST_DECIMAL_LEN);
	uint32 narrow_bits = bits;
	float narrow;
	double wide;
	int len;

	memcpy(&narrow, &narrow_bits, sizeof(narrow));
	memcpy(&wide, &bits, sizeof(wide));
	len = size == sizeof(narrow) ? float_to_shortest_decimal_bufn(narrow, text)
								 : double_to_shortest_decimal_bufn(wide, text);
	return add_written(builder, name,
					   isfinite(size == sizeof(narrow) ? narrow : wide) ? VALUE_NUMBER
																		: VALUE_STRING,
					   len, ENCODING_FLOAT);
}

/* PostgreSQL's check stops at a NUL, which is valid here, so it is resumed after each. */
void
builder_check_utf8(const Builder *builder, Bytes bytes)
{
	for (int at = 0;
		 (at += pg_encoding_verifymbstr(PG_UTF8, bytes.data + at, bytes.len - at)) < bytes.len;
		 at++)
		if (bytes.data[at] != '\0')
			input_refuse(&builder->input, "It has a string that is not UTF-8.");
}

Value *
builder_add_string(Builder *builder, Bytes name, Bytes utf8)
{
	builder_check_utf8(builder, utf8);
	return builder_add(builder, name, VALUE_STRING, utf8);
}

Value *
builder_add_bytes(Builder *builder, Bytes name, Bytes bytes)
{
	Value *value = builder_add(builder, name, VALUE_BYTES, bytes);

	value->encoding = ENCODING_BASE64;
	return value;
}

uint32
builder_open(Builder *builder, Bytes name, ValueKind kind)
{
	if (builder->depth++ == VALUE_MAX_DEPTH)
		value_refuse_depth(builder->input.what);
	builder_add_text(builder, name, kind, "");
	return builder->count - 1;
}

Value *
builder_close(Builder *builder, uint32 container)
{
	builder->depth--;
	builder->values[container].span = builder->count - container;
	return &builder->values[container];
}
