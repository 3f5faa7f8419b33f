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

#include "decode/value.h"

/* Bytes that the parser may use before and after the text. */
#define JSON_PADDING 72

typedef enum JsonStatus
{
	JSON_OK,
	JSON_MALFORMED,
	JSON_NOT_UTF8,
	JSON_SEVERAL, /* something follows a whole document */
	JSON_TOO_DEEP,
	JSON_VALUES_FULL,
	JSON_NO_MEMORY,
} JsonStatus;

typedef struct JsonParse
{
	char *text; /* with JSON_PADDING writable bytes on either side */
	size_t len;
	char *scalars; /* room for len + 1 bytes */
	Value *values;
	size_t max_values;
} JsonParse;

#ifdef __cplusplus
extern "C"
#endif
	JsonStatus
	json_parser_run(const JsonParse *parse);

#endif
