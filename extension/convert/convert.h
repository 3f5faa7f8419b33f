/*
 * convert.h
 *		Turns a Value into a Datum of a given type.
 *
 * Every type goes by its own input rules, with its modifier and its domains.  We add only what
 * those rules would misread: see scalar.c, datetime.c and container.c.  The caller pins the
 * settings (guc_pin_conversion), and results are in its memory context.
 */
#ifndef LWW_CONVERT_H
#define LWW_CONVERT_H

#include "convert/converter.h"
#include "convert/json_text.h"
#include "convert/text.h"
#include "convert/time_text.h"
#include "decode/decode.h"

/* Makes a converter for convert(), in the current memory context.  "options" may be NULL. */
extern Converter *converter_create(Oid type, int32 typmod, const ConvertOptions *options);

#endif
