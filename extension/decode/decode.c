/*
 * decode.c
 *		The table of formats, and those that are too simple for a file of their own.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "decode/decode.h"

static const Value *
bytes_decode(Bytes bytes, const char *what)
{
	return value_make(VALUE_BYTES, bytes.data, bytes.len);
}

/* A key is JSON if it is a JSON object or string.  A number reads the same either way. */
static const Value *
auto_decode(Bytes bytes, const char *what)
{
	bool may_be_json = memchr(bytes.data, '"', bytes.len) != NULL && bytes.data[0] != '[';
	const Value *json = may_be_json ? json_try_decode(bytes) : NULL;

	return json != NULL ? json : bytes_decode(bytes, what);
}

/* As Kafka's own serializers write a Short, an Integer or a Long. */
static const Value *
int_decode(Bytes bytes, const char *what)
{
	char text[MAXINT8LEN + 1];
	int64 number;

	if (bytes.len != 2 && bytes.len != 4 && bytes.len != 8)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("record's %s has %d bytes, and a binary integer has 2, 4 or 8", what, bytes.len),
			errhint("For digits as text, use key_format => 'text'."));
	number = (int64) (int8) bytes.data[0];
	for (int i = 1; i < bytes.len; i++)
		number = number * 256 + (uint8) bytes.data[i];
	return value_make(VALUE_NUMBER, text, pg_lltoa(number, text));
}

static const struct
{
	const char *name;
	Decoder decoder;
	bool for_values;
} formats[] = {
	{"json", json_decode, true}, {"auto", auto_decode},   {"text", bytes_decode},
	{"int", int_decode},         {"bytes", bytes_decode},
};

static Decoder
find_decoder(const char *format, bool for_values)
{
	StringInfoData names;

	initStringInfo(&names);
	for (size_t i = 0; i < lengthof(formats); i++)
	{
		if (for_values && !formats[i].for_values)
			continue;
		if (strcmp(formats[i].name, format) == 0)
			return formats[i].decoder;
		appendStringInfo(&names, "%s\"%s\"", names.len > 0 ? " or " : "", formats[i].name);
	}
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("%s \"%s\" is not supported", for_values ? "format" : "key_format", format),
			errhint("It can be %s.", names.data));
}

Decoder
decoder_for_values(const char *format)
{
	return find_decoder(format, true);
}

Decoder
decoder_for_keys(const char *format)
{
	return find_decoder(format, false);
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
