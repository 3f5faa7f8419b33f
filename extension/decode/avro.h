/*
 * avro.h
 *		The Avro format.
 */
#ifndef LWW_AVRO_H
#define LWW_AVRO_H

#include "decode/format.h"

extern const Format avro_format;

#endif
