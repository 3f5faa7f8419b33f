/*
 * scalar.c
 *		Converts the simple types whose input functions would misread what producers send, or are
 *		slow.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/uuid.h"

#include "convert/binary.h"
#include "convert/encoding.h"
#include "convert/number.h"
#include "convert/scalar.h"
#include "convert/text.h"

/* Refuses a string that may be a decimal's bytes: "1234" is a number, and also valid base64. */
static void
check_not_base64(const Converter *converter, const Value *value)
{
	if (value->encoding == ENCODING_NONE && binary_could_be_base64(value) &&
		(converter->options.types_are_hidden || value->text[value->len - 1] == '=') &&
		!value_is_text(value, "Infinity"))
		convert_refuse(
			converter, value,
			"Without a schema it may be base64. In the sink's columns give the column \"as\": \"decimal\" and a \"scale\", or \"bits\", or else \"text\".");
}

Datum
convert_integer(Converter *converter, const Value *value)
{
	int64 number;

	if (value_is_container(value))
		convert_refuse(converter, value, NULL);
	check_not_base64(converter, value);
	text_check_not_binary(value);
	number = number_read_integer(value, converter->type);
	if (converter->type == INT2OID)
		return Int16GetDatum((int16) number);
	if (converter->type == INT4OID)
		return Int32GetDatum((int32) number);
	return Int64GetDatum(number);
}

/* An object or an array is kept as its JSON text. */
Datum
convert_string(Converter *converter, const Value *value)
{
	char *text = value_to_cstring(value);

	return converter->type == TEXTOID ? CStringGetTextDatum(text)
									  : convert_call_input(converter, text);
}

/* The input functions of "name" and "char" silently cut a long text short. */
Datum
convert_short_string(Converter *converter, const Value *value)
{
	size_t max = converter->type == NAMEOID ? NAMEDATALEN - 1 : 1;

	if (strlen(value_to_cstring(value)) > max)
		convert_refuse(converter, value, "It is too long.");
	return convert_by_input(converter, value);
}

/* Beside numbers, this takes Debezium's {"scale", "value"} and its words for the infinities. */
Datum
convert_fraction(Converter *converter, const Value *value)
{
	if (value->kind == VALUE_NUMBER)
		return convert_call_input(converter, (char *) value->text);
	if (value_member(value, "scale") != NULL && value_member(value, "value") != NULL)
		return convert_by_input(
			converter,
			encoding_resolve(value_encoded_as(value, ENCODING_DECIMAL, 0), converter->type));
	if (value_is_text(value, "POSITIVE_INFINITY") || value_is_text(value, "NEGATIVE_INFINITY"))
		return convert_call_input(converter, value->text[0] == 'P' ? "Infinity" : "-Infinity");
	check_not_base64(converter, value);
	return convert_by_input(converter, value);
}

/* One bit may come as a boolean. */
Datum
convert_bits(Converter *converter, const Value *value)
{
	if (value->kind == VALUE_BOOLEAN)
		return convert_call_input(converter, value->text[0] == 't' ? "1" : "0");
	check_not_base64(converter, value);
	return convert_by_input(converter, value);
}

/* Sixteen bytes are the uuid itself, since they are too few to be its text. */
Datum
convert_uuid(Converter *converter, const Value *value)
{
	if (value->kind == VALUE_BYTES && value->len == UUID_LEN)
		return PointerGetDatum(value->text);
	return convert_by_input(converter, value);
}

static bool
commas_divide_thousands(const char *text)
{
	for (const char *at = strchr(text, ','); at != NULL; at = strchr(at + 1, ','))
		if (strspn(at + 1, "0123456789") != 3)
			return false;
	return true;
}

/* The input function of money skips commas wherever they are, so 1,50 would be 150. */
Datum
convert_money(Converter *converter, const Value *value)
{
	if (value_is_container(value))
		convert_refuse(converter, value, NULL);
	check_not_base64(converter, value);
	if (!commas_divide_thousands(value->text))
		convert_refuse(converter, value, "Write the fraction after a point.");
	if (value->text[value->text[0] == '-'] == '$')
		return convert_by_input(converter, value);
	return DirectFunctionCall1(numeric_cash, NumericGetDatum(number_read(value)));
}

/* A string becomes a JSON string, unless it is known or presumed to hold a JSON text. */
Datum
convert_json(Converter *converter, const Value *value)
{
	StringInfoData quoted;

	if ((value->kind != VALUE_STRING && value->kind != VALUE_BYTES) ||
		value->encoding == ENCODING_JSON ||
		(converter->options.types_are_hidden && value->encoding == ENCODING_NONE))
		return convert_call_input(converter, value_to_cstring(value));
	initStringInfo(&quoted);
	escape_json(&quoted, value_to_cstring(value));
	return convert_call_input(converter, quoted.data);
}

/* The input function takes nearly any text, and would store base64 as its own letters. */
Datum
convert_bytea(Converter *converter, const Value *value)
{
	if (value->kind == VALUE_BYTES || value->len == 0 ||
		converter->options.encoding == ENCODING_PLAIN)
		return PointerGetDatum(bytes_to_bytea((Bytes){value->text, value->len}));
	if (value->kind != VALUE_STRING || strncmp(value->text, "\\x", 2) != 0)
		convert_refuse(
			converter, value,
			"Say how it is encoded: give the column \"as\": \"base64\", \"hex\" or \"text\" in the sink's columns.");
	return convert_by_input(converter, value);
}
