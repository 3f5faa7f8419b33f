/*
 * connect.h
 *		Kafka Connect's JSON:  {"schema": ..., "payload": ...}
 *
 * The result is the payload, with each value's encoding set from the schema.
 */
#ifndef LWW_CONNECT_H
#define LWW_CONNECT_H

#include "decode/schema.h"

/* Parses only the payload, if the text starts with a schema that was seen before; else NULL. */
extern const Value *connect_decode_known(Bytes bytes);

/* Returns the payload of a parsed document, or NULL if the document does not have that form. */
extern const Value *connect_unwrap(const Value *document);

/* As a WriterSchema's "fields", for a document that has that form; else NIL. */
extern List *connect_fields(const Value *document, List *path);

#endif
