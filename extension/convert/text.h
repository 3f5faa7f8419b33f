/*
 * text.h
 *		A Value's text as PostgreSQL can take it, and the limit on the memory that this may use.
 */
#ifndef LWW_TEXT_H
#define LWW_TEXT_H

#include "decode/value.h"

/* Any value's text in the server's encoding; raises if it cannot be that. */
extern char *value_to_cstring(const Value *value);

pg_noreturn extern void text_refuse_binary(const Value *value);

/* Kafka's own serializers write an integer as bytes, of which the first is nearly always 0. */
static inline void
text_check_not_binary(const Value *value)
{
	if (value->kind == VALUE_BYTES && (value->len == 4 || value->len == 8) &&
		value->text[0] == '\0')
		text_refuse_binary(value);
}

/*
 * Writes a length of time as hours, minutes and seconds, which both a time of day and an interval
 * can read.  It must not be PG_INT64_MIN.
 */
extern char *text_of_duration(int64 microseconds);

/*
 * A few bytes can stand for a decimal of 30,000 digits, so a loop over a container's parts calls
 * this for each.  It checks for interrupts, and raises if the current memory context is too large.
 */
extern void convert_check_memory(void);

#endif
