/*
 * json_document.h
 *		Parses bytes as exactly one JSON text, and takes it as it stands.
 *
 * A byte order mark is skipped.  Results are allocated in the current memory context.
 */
#ifndef LWW_JSON_DOCUMENT_H
#define LWW_JSON_DOCUMENT_H

#include "decode/value.h"

/* Raises a data exception that names the cause.  "what" names the bytes in it: "value", "key". */
extern const Value *json_parse(Bytes bytes, const char *what);

/* Returns NULL where json_parse() would raise a data exception. */
extern const Value *json_try_parse(Bytes bytes);

#endif
