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

#endif
