/*
 * json_parser.h
 *		The C interface to simdjson.
 *
 * Nothing behind it calls PostgreSQL, and no exception comes out of it.  All that it returns
 * is in the caller's memory, so a result outlives the next call.
 */
#ifndef LWW_JSON_PARSER_H
#define LWW_JSON_PARSER_H

#include <stddef.h>

#include "decode/value_defs.h"

/* Bytes that the parser may use before and after the text. */
#define JSON_PADDING 72

typedef enum JsonStatus
{
	JSON_OK,
	JSON_EMPTY,
	JSON_NOT_UTF8,
	JSON_ENDS_EARLY,
	JSON_UNCLOSED_STRING,
	JSON_CONTROL_CHARACTER,
	JSON_SEVERAL, /* something follows a whole document */

	/* These three set failed_at. */
	JSON_BAD_ESCAPE,
	JSON_BAD_VALUE,
	JSON_MALFORMED,

	JSON_TOO_DEEP,
	JSON_VALUES_FULL,
	JSON_NO_MEMORY,
} JsonStatus;

typedef struct JsonParse
{
	char *text; /* with JSON_PADDING writable bytes on either side */
	size_t len;
	char *scalars; /* len + 1 bytes, for the texts of names and scalars */
	Value *values;
	size_t max_values;
	size_t failed_at; /* the offset in the text of the token that is at fault */
} JsonParse;

#ifdef __cplusplus
extern "C"
#endif
	JsonStatus
	json_parser_run(JsonParse *parse);

#endif
