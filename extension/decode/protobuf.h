/*
 * protobuf.h
 *		The Protobuf format.
 */
#ifndef LWW_PROTOBUF_H
#define LWW_PROTOBUF_H

#include "decode/format.h"

extern const Format protobuf_format;

#endif
