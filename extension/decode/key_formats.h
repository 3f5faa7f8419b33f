/*
 * key_formats.h
 *		The formats that only keys can have.
 */
#ifndef LWW_KEY_FORMATS_H
#define LWW_KEY_FORMATS_H

#include "decode/format.h"

extern const Format auto_key_format;
extern const Format text_key_format;
extern const Format int_key_format;
extern const Format bytes_key_format;

#endif
