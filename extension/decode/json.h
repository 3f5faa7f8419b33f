/*
 * json.h
 *		The JSON format, as producers really write it.
 */
#ifndef LWW_JSON_H
#define LWW_JSON_H

#include "decode/format.h"
#include "decode/json_document.h"

extern const Format json_format;

/*
 * As json_parse() and json_try_parse(), but these take off what producers wrap a document in: a
 * second encoding as a string, and Kafka Connect's schema.
 */
extern const Value *json_decode(Bytes bytes, const char *what);
extern const Value *json_try_decode(Bytes bytes);

/* As a WriterSchema's "fields", by the Kafka Connect schema in the text; NIL if it has none. */
extern List *json_fields(Bytes bytes, List *path);

/*
 * Skips a schema registry's prefix, if JSON that begins with one of the characters in "starts"
 * follows it.  Otherwise it returns all of the bytes.
 */
extern Bytes json_skip_prefix(Bytes bytes, const char *starts);

#endif
