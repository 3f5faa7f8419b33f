/*
 * connect.h
 *		Kafka Connect's JSON:  {"schema": ..., "payload": ...}
 *
 * The result is the payload, with each value's encoding set from the schema.
 */
#ifndef LWW_CONNECT_H
#define LWW_CONNECT_H

#include "decode/decode.h"

/* NULL unless the text starts just as one did before; then only its payload is parsed. */
extern const Value *connect_decode_known(Bytes bytes);

/* NULL unless the document has that form. */
extern const Value *connect_unwrap(const Value *document);

/* As a WriterSchema's "fields", for a document that has that form; else NIL. */
extern List *connect_fields(const Value *document, List *path);

/* connect_types.c: each sets the meaning if it knows the name, which may be NULL. */
extern bool connect_basic_type(const Value *name, Meaning *meaning);
extern bool connect_logical_type(const Value *name, const Value *parameters, Meaning *meaning);

/* From a number or its text; SCALE_UNKNOWN if it is absent or out of range. */
extern int16 scale_from_value(const Value *value);

#endif
