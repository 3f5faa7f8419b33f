/*
 * decode.h
 *		Bytes to Values.  Decoders know no tables.
 *
 * Results are allocated in the current memory context.  A record that cannot be decoded raises
 * a data exception that says what it seems to be instead.
 */
#ifndef LWW_DECODE_H
#define LWW_DECODE_H

#include "decode/record.h"
#include "decode/value.h"

/* A format.  "what" names the bytes in an error: "value", "key". */
typedef const Value *(*Decoder)(Bytes bytes, const char *what);

/* The decoder that a setting names; raises if there is none. */
extern Decoder decoder_for_values(const char *format);
extern Decoder decoder_for_keys(const char *format);

/* NULL if the record has no such bytes. */
extern const Value *decode(Decoder decoder, Bytes bytes, const char *what);

/* An object with a member for each header. */
extern const Value *decode_headers(const Record *record);

/* value.c */
extern const Value *value_make(ValueKind kind, const char *text, int len);

/* By its exact name; NULL if there is none, or if "object" is NULL or no object. */
extern const Value *value_member(const Value *object, const char *name);
extern int value_count_children(const Value *container);

/* Is it there, and a string that is this text? */
extern bool value_is_text(const Value *value, const char *text);

/* "a string", "an object", ... */
extern const char *value_kind_name(const Value *value);

/* json.c */
extern const Value *json_decode(Bytes bytes, const char *what);

/* As json_decode, but NULL where that would raise. */
extern const Value *json_try_decode(Bytes bytes);

/* The bytes as exactly one JSON text, or NULL. */
extern const Value *json_try_parse(Bytes bytes);

#endif
