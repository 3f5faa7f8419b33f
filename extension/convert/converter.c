/*
 * converter.c
 *		The steps that all conversions share: options, encodings, nulls and domains.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "convert/converter.h"
#include "convert/encoding.h"
#include "convert/json_text.h"
#include "convert/text.h"
#include "convert/time_text.h"

void
convert_refuse(const Converter *converter, const Value *value, const char *hint)
{
	value = value_with_text(value);
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("cannot read %s as type %s: %s", value_kind_name(value),
				   format_type_be(converter->type), excerpt(value->text, value->len)),
			hint ? errhint("%s", hint) : 0);
}

Datum
convert_by_input(Converter *converter, const Value *value)
{
	char *text;

	if (value_is_container(value))
		convert_refuse(converter, value, NULL);
	text = value_to_cstring(value);
	if (converter->times != 0)
		datetime_check_literal(text, converter->times);
	return convert_call_input(converter, text);
}

/* Drops NUL characters, which in a JSON text are written as the escape \u0000. */
static const Value *
without_nul(const Value *value)
{
	Value *copy = (Value *) value_encoded_as(value, value->encoding, value->scale);
	bool is_json = value_is_container(value) || value->encoding == ENCODING_JSON;
	char *text = palloc0(value->len + 1);

	copy->text = text;
	copy->len = 0;
	for (uint32 at = 0; at < value->len; at++)
	{
		bool is_escape = is_json && value->text[at] == '\\' && at + 1 < value->len;

		if (is_escape && value->len - at >= 6 && memcmp(value->text + at, "\\u0000", 6) == 0)
		{
			at += 5;
			continue;
		}
		if (is_escape)
			text[copy->len++] = value->text[at++];
		if (value->text[at] != '\0')
			text[copy->len++] = value->text[at];
	}
	return copy;
}

/* Applies the options and the value's encoding, so that the ConvertFunction gets a plain value. */
static const Value *
read_plainly(const Converter *converter, const Value *value)
{
	const ConvertOptions *options = &converter->options;

	/* A type without parts takes an object or an array as its JSON text. */
	if (converter->parts == NULL)
		value = value_with_text(value);

	if (options->encoding != ENCODING_NONE && value->kind != VALUE_ARRAY &&
		(converter->parts == NULL || options->encoding == ENCODING_JSON))
		value = value_encoded_as(value, options->encoding, options->scale);

	/* A time, a decimal or bytes from a binary format go into JSON as they would in an object. */
	if (value->is_binary && options->encoding == ENCODING_NONE &&
		(converter->type == JSONOID || converter->type == JSONBOID) &&
		encoding_is_indirect(value->encoding) && value->encoding != ENCODING_JSON &&
		!value_is_container(value))
		value = value_as_json(value);
	if (encoding_is_indirect(value->encoding))
		value = encoding_resolve(value, converter->type);
	if (options->strips_nul && converter->type != BYTEAOID)
		value = without_nul(value);
	return value;
}

pg_noreturn static void
report_rounding(const Converter *converter, const Value *value)
{
	char *type = format_type_with_typemod(converter->type, converter->typmod);

	ereport(
		ERROR, errcode(ERRCODE_DATA_EXCEPTION),
		errmsg("type %s would round %s", type, excerpt(value->text, value->len)),
		errhint(
			"Give the column a type that holds it. To round on purpose, give the column \"expr\": \"$1::%s\" in the sink's columns.",
			type));
}

NullableDatum
convert(Converter *converter, const Value *value)
{
	NullableDatum result = {0, true};
	RoundingTest rounds = NULL;

	if (!value_is_null(value))
	{
		rounds = value->encoding != ENCODING_NONE ? converter->rounds_declared
												  : converter->rounds_undeclared;
		value = read_plainly(converter, value);
	}
	if (!value_is_null(value))
	{
		result = (NullableDatum){converter->convert(converter, value), false};
		if (rounds != NULL && rounds(converter, value, result.value))
			report_rounding(converter, value);
	}
	if (OidIsValid(converter->domain))
		domain_check(result.value, result.isnull, converter->domain, &converter->domain_cache,
					 converter->context);
	return result;
}
