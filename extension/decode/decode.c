/*
 * decode.c
 *		The table of formats, and those that are too simple for a file of their own.
 */
#include "postgres.h"

#include "decode/decode.h"

const Value *
value_make(ValueKind kind, const char *text, int len)
{
	Value *value = palloc(sizeof(Value) + len + 1);
	char *copy = (char *) (value + 1);

	memcpy(copy, text, len);
	copy[len] = '\0';
	*value = (Value){.text = copy, .len = len, .span = 1, .kind = kind};
	return value;
}

const char *
value_kind_name(const Value *value)
{
	static const char *const names[] = {
		[VALUE_NULL] = "null",
		[VALUE_BOOLEAN] = "a boolean",
		[VALUE_NUMBER] = "a number",
		[VALUE_STRING] = "a string",
		[VALUE_BYTES] = "plain text or bytes",
		[VALUE_ARRAY] = "an array",
		[VALUE_OBJECT] = "an object",
	};

	return names[value->kind];
}

/* A key is JSON if it is a JSON object or string.  A number reads the same either way. */
static const Value *
auto_decode(Bytes bytes, const char *what)
{
	const Value *json = json_try_parse(bytes);

	if (json != NULL && (json->kind == VALUE_OBJECT || json->kind == VALUE_STRING))
		return json_decode(bytes, what);
	return value_make(VALUE_BYTES, bytes.data, bytes.len);
}

Decoder
decoder_for_values(const char *format)
{
	if (strcmp(format, "json") != 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("format \"%s\" is not supported", format),
				errhint("The only format is \"json\"."));
	return json_decode;
}

Decoder
decoder_for_keys(const char *format)
{
	return auto_decode;
}

const Value *
decode(Decoder decoder, Bytes bytes, const char *what)
{
	if (bytes.data == NULL)
		return NULL;
	if (bytes.len > RECORD_MAX_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("record's %s is too large", what),
				errdetail("It has %d bytes, and the limit is %d.", bytes.len, RECORD_MAX_BYTES));
	return decoder(bytes, what);
}

const Value *
decode_headers(const Record *record)
{
	Value *object = palloc((record->nheaders + 1) * sizeof(Value));

	object[0] = (Value){.text = "", .span = record->nheaders + 1, .kind = VALUE_OBJECT};
	for (int i = 0; i < record->nheaders; i++)
	{
		const Header *header = &record->headers[i];
		Value *member = &object[i + 1];

		*member = header->value.data
					  ? *value_make(VALUE_BYTES, header->value.data, header->value.len)
					  : *value_make(VALUE_NULL, "", 0);
		member->name = header->name.data;
		member->name_len = header->name.len;
	}
	return object;
}
