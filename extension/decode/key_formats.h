/*
 * key_formats.h
 *		The formats that only keys can have.
 */
#ifndef LWW_KEY_FORMATS_H
#define LWW_KEY_FORMATS_H

#include "decode/format.h"

extern const Format auto_format;
extern const Format text_format;
extern const Format int_format;
extern const Format bytes_format;

#endif
