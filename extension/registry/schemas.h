/*
 * schemas.h
 *		A sink's decoders, with the schemas that it is given and those of its server's registry.
 */
#ifndef LWW_SCHEMAS_H
#define LWW_SCHEMAS_H

#include "catalog/sink.h"
#include "decode/decode.h"

/* In the current memory context.  Raises if its format needs schemas, and it has no way to any. */
extern Decoder *sink_decoder(const Sink *sink, bool is_key);

#endif
