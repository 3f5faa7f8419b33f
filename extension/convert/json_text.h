/*
 * json_text.h
 *		Writes as JSON what came in a binary format.
 */
#ifndef LWW_JSON_TEXT_H
#define LWW_JSON_TEXT_H

#include "decode/value.h"

/* Gives a container its JSON text, if it lacks one.  Any other value is returned as it is. */
extern const Value *value_with_text(const Value *container);

/* A scalar's JSON, as it would be written within such a text. */
extern const Value *value_as_json(const Value *scalar);

#endif
