/*
 * json_text.c
 *		Writes as JSON an object or an array that came in a binary format.
 *
 * Decimals are numbers, times are as in ISO 8601, and bytes are base64.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"

#include "convert/encoding.h"
#include "convert/json_text.h"
#include "convert/text.h"

/* escape_json() would stop at a NUL.  This keeps it, for the column to refuse or to strip. */
static void
append_string(StringInfo json, const char *text, uint32 len)
{
	appendStringInfoChar(json, '"');
	for (const char *c = text; c < text + len; c++)
	{
		if (*c == '"' || *c == '\\')
			appendStringInfoChar(json, '\\');
		if ((unsigned char) *c < ' ')
			appendStringInfo(json, "\\u%04x", *c);
		else
			appendStringInfoCharMacro(json, *c);
	}
	appendStringInfoChar(json, '"');
}

static void
append_scalar(StringInfo json, const Value *value)
{
	if (encoding_is_indirect(value->encoding) && value->encoding != ENCODING_BASE64)
		value = encoding_resolve(value, TEXTOID);
	if (value->kind == VALUE_BYTES)
	{
		char *text = bytes_to_base64((Bytes){value->text, value->len});

		append_string(json, text, strlen(text));
		pfree(text);
	}
	else if (value->kind == VALUE_STRING)
		append_string(json, value->text, value->len);
	else
		appendBinaryStringInfo(json, value->text, value->len);
}

/* The recursion is bounded by the depth of the document. */
static void
append_value(StringInfo json, const Value *value)
{
	convert_check_memory();
	if (!value_is_container(value))
	{
		append_scalar(json, value);
		return;
	}
	appendStringInfoChar(json, value->kind == VALUE_OBJECT ? '{' : '[');
	for_each_child (child, value)
	{
		if (child > value + 1)
			appendStringInfoChar(json, ',');
		if (value->kind == VALUE_OBJECT)
		{
			append_string(json, child->name, child->name_len);
			appendStringInfoChar(json, ':');
		}
		append_value(json, child);
	}
	appendStringInfoChar(json, value->kind == VALUE_OBJECT ? '}' : ']');
}

const Value *
value_with_text(const Value *container)
{
	size_t size = container->span * sizeof(Value);
	StringInfoData json;
	Value *copy;

	if (!value_lacks_text(container))
		return container;
	initStringInfo(&json);
	append_value(&json, container);
	copy = memcpy(palloc(size), container, size);
	copy->text = json.data;
	copy->len = json.len;
	return copy;
}

const Value *
value_as_json(const Value *scalar)
{
	StringInfoData json;
	Value *value;

	initStringInfo(&json);
	append_scalar(&json, scalar);
	value = (Value *) value_make(VALUE_STRING, json.data, json.len);
	value->encoding = ENCODING_JSON;
	return value;
}
