/*
 * convert.h
 *		Turns a Value into a Datum of a given type.
 *
 * Every type goes by its own input rules, with its modifier and its domains.  We add only what
 * those rules would misread: see datetime.c, container.c and number.c.  The caller pins the
 * settings (guc_pin_conversion), and results are in its memory context.
 */
#ifndef LWW_CONVERT_H
#define LWW_CONVERT_H

#include "fmgr.h"

#include "compat.h"
#include "decode/decode.h"

typedef struct Converter Converter;

/* Is never given a null. */
typedef Datum (*ConvertFunction)(Converter *converter, const Value *value);

/* What a column's entry in "columns" says about its values. */
typedef struct Reading
{
	Encoding encoding; /* counts for more than a schema's */
	int16 scale;
	bool strips_nul;
	bool takes_one_element; /* for an array, anything else is its only element */
	bool types_are_hidden;  /* a string without a schema may be a decimal's bytes, or JSON */
} Reading;

#define TIMES_WITH_DATE 0x01
#define TIMES_WITH_ZONE 0x02
#define TIMES_WITHOUT_ZONE 0x04
#define TIMES_AMONG_OTHERS 0x08 /* in a row, whose other attributes can be anything */

struct Converter
{
	ConvertFunction convert;
	Oid type; /* with domains left out */
	int32 typmod;
	FmgrInfo input;
	Oid input_param;
	Oid domain; /* the declared type, if that is one */
	void *domain_cache;
	int times;   /* the TIMES_ kinds that are somewhere within it */
	void *parts; /* of an array or a composite */
	MemoryContext context;
	Reading reading;
};

/* "reading" may be NULL. */
extern Converter *converter_create(Oid type, int32 typmod, const Reading *reading);

/* An absent value (NULL) converts as a null does. */
extern NullableDatum convert(Converter *converter, const Value *value);

/* Any value's text in the server's encoding; raises if it cannot be that. */
extern char *value_to_cstring(const Value *value);

/*
 * A few bytes can stand for a decimal of 30,000 digits, so a loop over a container's parts calls
 * this for each.  It takes interrupts, and raises if the current memory context is too large.
 */
extern void convert_check_memory(void);

/* For the conversions in other files. */
extern Datum convert_by_input(Converter *converter, const Value *value);
pg_noreturn extern void convert_refuse(const Converter *converter, const Value *value,
									   const char *hint);

/* datetime.c */
extern Datum convert_datetime(Converter *converter, const Value *value);
extern int datetime_kind(Oid type);
extern void datetime_check_literal(const char *text, int times);

/* container.c */
extern void container_prepare_array(Converter *converter, Oid element_type);
extern void container_prepare_composite(Converter *converter);
extern Datum convert_hstore(Converter *converter, const Value *value);

#endif
