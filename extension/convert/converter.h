/*
 * converter.h
 *		The conversion for one type, and the steps that all conversions share.
 */
#ifndef LWW_CONVERTER_H
#define LWW_CONVERTER_H

#include "fmgr.h"

#include "decode/value.h"

typedef struct Converter Converter;

/* Converts a value that is not null, and whose encoding has been resolved. */
typedef Datum (*ConvertFunction)(Converter *converter, const Value *value);

typedef bool (*RoundingTest)(const Converter *converter, const Value *value, Datum result);

/* What becomes of a value that its type would round. */
typedef enum Rounding
{
	ROUNDING_ALLOWED,
	ROUNDING_OF_CONTENT, /* it is refused, but see rounding.c for what does not count */
	ROUNDING_REFUSED,
} Rounding;

/* What a column's entry in "columns" says about its values. */
typedef struct ConvertOptions
{
	Encoding encoding; /* overrides the one that a schema gives */
	int16 scale;
	bool strips_nul;
	bool takes_one_element; /* for an array, anything else is its only element */
	bool types_are_hidden;  /* a string without a schema may be a decimal's bytes, or JSON */
	Rounding rounding;
} ConvertOptions;

struct Converter
{
	ConvertFunction convert;
	Oid type; /* the base type, under any domains */
	int32 typmod;
	FmgrInfo input;
	Oid input_param;
	Oid domain; /* the declared type, if that is a domain */
	void *domain_cache;
	int times;   /* TIMES_ flags; see time_text.h */
	void *parts; /* how the parts of an array or a row are converted; else NULL */
	MemoryContext context;
	ConvertOptions options;

	/* Has the conversion changed the value?  Either is NULL if that need not be asked. */
	RoundingTest rounds_declared; /* for a value whose type a schema has declared */
	RoundingTest rounds_undeclared;
};

/* An absent value (NULL) converts as a null does. */
extern NullableDatum convert(Converter *converter, const Value *value);

/* The ConvertFunction of a type whose input function needs no help. */
extern Datum convert_by_input(Converter *converter, const Value *value);

/* Raises that the value cannot be read as the converter's type.  "hint" may be NULL. */
pg_noreturn extern void convert_refuse(const Converter *converter, const Value *value,
									   const char *hint);

static inline Datum
convert_call_input(Converter *converter, char *text)
{
	return InputFunctionCall(&converter->input, text, converter->input_param, converter->typmod);
}

#endif
