/*
 * avro.h
 *		The Avro format.
 */
#ifndef LWW_AVRO_H
#define LWW_AVRO_H

#include "decode/format.h"

extern const Format avro_format;

/* As a Format's "compile". */
extern const WriterSchema *avro_compile(List *texts);

#endif
