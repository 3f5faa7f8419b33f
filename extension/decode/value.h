/*
 * value.h
 *		Makes Values, and looks into them.
 *
 * Results are allocated in the current memory context.
 */
#ifndef LWW_VALUE_H
#define LWW_VALUE_H

#include "compat.h"
#include "decode/bytes.h"
#include "decode/value_defs.h"

/* A scalar that is part of no document.  The text is copied. */
extern const Value *value_make(ValueKind kind, const char *text, int len);
extern const Value *value_from_integer(int64 number, Encoding encoding);

static inline bool
value_is_named(const Value *member, Bytes name)
{
	return bytes_compare((Bytes){member->name, member->name_len}, name) == 0;
}

/* Finds a member by its exact name; NULL if there is none, or if "object" is NULL or no object. */
extern const Value *value_member(const Value *object, const char *name);

/* The same, but raises unless the member is there and is a scalar other than null. */
extern const Value *value_scalar_member(const Value *object, const char *name);

extern int value_count_children(const Value *container);

/* Is the value there, and a scalar with exactly this text? */
extern bool value_is_text(const Value *value, const char *text);

/* For messages: "a string", "an object" and so on. */
extern const char *value_kind_name(const Value *value);

/* These raise that a document is past VALUE_MAX_DEPTH or _COUNT.  "what" is "value" or "key". */
pg_noreturn extern void value_refuse_depth(const char *what);
pg_noreturn extern void value_refuse_count(const char *what);

#endif
