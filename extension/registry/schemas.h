/*
 * schemas.h
 *		A sink's decoders, with the schemas that it is given and those of its server's registry.
 */
#ifndef LWW_SCHEMAS_H
#define LWW_SCHEMAS_H

#include "catalog/sink.h"
#include "decode/decode.h"

/*
 * Makes the decoder of the sink's keys or values, in the current memory context.  Raises if the
 * format needs schemas, and the sink has neither given schemas nor a registry.
 */
extern Decoder *sink_decoder(const Sink *sink, bool is_key);

#endif
