/*
 * convert.c
 *		Chooses the conversion for a type, and holds those of the simple scalars.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/uuid.h"

#include "convert/convert.h"
#include "convert/encoding.h"
#include "convert/number.h"

/* Well above what the largest record takes if its values are about as long as their text. */
#define MAX_MEMORY_MB 1024

void
convert_refuse(const Converter *converter, const Value *value, const char *hint)
{
	value = value_with_text(value);
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("cannot read %s as type %s: %s", value_kind_name(value),
				   format_type_be(converter->type), excerpt(value->text, value->len)),
			hint ? errhint("%s", hint) : 0);
}

void
convert_check_memory(void)
{
	CHECK_FOR_INTERRUPTS();
	if (MemoryContextMemAllocated(CurrentMemoryContext, false) > (Size) MAX_MEMORY_MB * 1024 * 1024)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("record takes too much memory to convert"),
				errdetail("The limit is %d MB.", MAX_MEMORY_MB));
}

/* Kafka's own serializers write an integer as bytes, of which the first is nearly always 0. */
static void
check_not_binary(const Value *value)
{
	if (value->kind == VALUE_BYTES && (value->len == 4 || value->len == 8) &&
		value->text[0] == '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("\"%s\" is not text", excerpt(value->text, value->len)),
				errhint("If it is a key that holds a binary integer, use key_format => 'int'."));
}

static void
check_no_nul(const Value *value)
{
	if (memchr(value->text, '\0', value->len) != NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNTRANSLATABLE_CHARACTER),
			errmsg("text holds a NUL character, which PostgreSQL cannot store"),
			errhint(
				"To drop such characters, give the column \"strip_nul\": true in the sink's columns."));
}

char *
value_to_cstring(const Value *value)
{
	char *text =
		value_is_container(value) ? pnstrdup(value->text, value->len) : (char *) value->text;

	if (value->kind == VALUE_NUMBER)
		return text;
	check_not_binary(value);
	check_no_nul(value);

	/* The decoder has checked all but plain bytes. */
	if (value->kind != VALUE_BYTES && GetDatabaseEncoding() == PG_UTF8)
		return text;
	return pg_any_to_server(text, value->len, PG_UTF8);
}

static Datum
call_input(Converter *converter, char *text)
{
	return InputFunctionCall(&converter->input, text, converter->input_param, converter->typmod);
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
	return call_input(converter, text);
}

/* "1234" is a number, and also the base64 of another. */
static void
check_not_base64(const Converter *converter, const Value *value)
{
	if (value->encoding == ENCODING_NONE && binary_could_be_base64(value) &&
		(converter->reading.types_are_hidden || value->text[value->len - 1] == '=') &&
		!value_is_text(value, "Infinity"))
		convert_refuse(
			converter, value,
			"Without a schema it may be base64. In the sink's columns give the column \"as\": \"decimal\" and a \"scale\", or \"bits\", or else \"text\".");
}

/* An object is copied whole, since its members must follow it. */
static const Value *
value_encoded_as(const Value *value, Encoding encoding, int16 scale)
{
	Value *copy = memcpy(palloc(value->span * sizeof(Value)), value, value->span * sizeof(Value));

	copy->encoding = encoding;
	copy->scale = scale;
	return copy;
}

static Datum
convert_integer(Converter *converter, const Value *value)
{
	int64 number;

	if (value_is_container(value))
		convert_refuse(converter, value, NULL);
	check_not_base64(converter, value);
	check_not_binary(value);
	number = number_read_integer(value, converter->type);
	if (converter->type == INT2OID)
		return Int16GetDatum((int16) number);
	if (converter->type == INT4OID)
		return Int32GetDatum((int32) number);
	return Int64GetDatum(number);
}

/* An object or an array is kept as its JSON text. */
static Datum
convert_string(Converter *converter, const Value *value)
{
	char *text = value_to_cstring(value);

	return converter->type == TEXTOID ? CStringGetTextDatum(text) : call_input(converter, text);
}

/* The input functions of "name" and "char" cut a text short without a word. */
static Datum
convert_short_string(Converter *converter, const Value *value)
{
	size_t max = converter->type == NAMEOID ? NAMEDATALEN - 1 : 1;

	if (strlen(value_to_cstring(value)) > max)
		convert_refuse(converter, value, "It is too long.");
	return convert_by_input(converter, value);
}

static Datum
convert_fraction(Converter *converter, const Value *value)
{
	if (value->kind == VALUE_NUMBER)
		return call_input(converter, (char *) value->text);
	if (value_member(value, "scale") != NULL && value_member(value, "value") != NULL)
		return convert_by_input(
			converter,
			encoding_resolve(value_encoded_as(value, ENCODING_DECIMAL, 0), converter->type));
	if (value_is_text(value, "POSITIVE_INFINITY") || value_is_text(value, "NEGATIVE_INFINITY"))
		return call_input(converter, value->text[0] == 'P' ? "Infinity" : "-Infinity");
	check_not_base64(converter, value);
	return convert_by_input(converter, value);
}

/* One bit may come as a boolean. */
static Datum
convert_bits(Converter *converter, const Value *value)
{
	if (value->kind == VALUE_BOOLEAN)
		return call_input(converter, value->text[0] == 't' ? "1" : "0");
	check_not_base64(converter, value);
	return convert_by_input(converter, value);
}

/* Sixteen bytes are too few to be a uuid's text. */
static Datum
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
static Datum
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

static Datum
convert_json(Converter *converter, const Value *value)
{
	StringInfoData quoted;

	if ((value->kind != VALUE_STRING && value->kind != VALUE_BYTES) ||
		value->encoding == ENCODING_JSON ||
		(converter->reading.types_are_hidden && value->encoding == ENCODING_NONE))
		return call_input(converter, value_to_cstring(value));
	initStringInfo(&quoted);
	escape_json(&quoted, value_to_cstring(value));
	return call_input(converter, quoted.data);
}

/* The input function takes nearly any text, and would store base64 as its own letters. */
static Datum
convert_bytea(Converter *converter, const Value *value)
{
	if (value->kind == VALUE_BYTES || value->len == 0 ||
		converter->reading.encoding == ENCODING_PLAIN)
		return PointerGetDatum(bytes_to_bytea((Bytes){value->text, value->len}));
	if (value->kind != VALUE_STRING || strncmp(value->text, "\\x", 2) != 0)
		convert_refuse(
			converter, value,
			"Say how it is encoded: give the column \"as\": \"base64\", \"hex\" or \"text\" in the sink's columns.");
	return convert_by_input(converter, value);
}

static ConvertFunction
builtin_conversion(Oid type)
{
	switch (type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return convert_integer;
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
			return convert_string;
		case NAMEOID:
		case CHAROID:
			return convert_short_string;
		case MONEYOID:
			return convert_money;
		case NUMERICOID:
		case FLOAT4OID:
		case FLOAT8OID:
			return convert_fraction;
		case BITOID:
		case VARBITOID:
			return convert_bits;
		case UUIDOID:
			return convert_uuid;
		case JSONOID:
		case JSONBOID:
			return convert_json;
		case BYTEAOID:
			return convert_bytea;
		case DATEOID:
		case TIMEOID:
		case TIMETZOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case INTERVALOID:
			return convert_datetime;
		default:
			return convert_by_input;
	}
}

/* An extension's types have no fixed OIDs, and are known by their input functions. */
static ConvertFunction
extension_conversion(Oid input)
{
	const char *name = get_func_name(input);

	if (strcmp(name, "hstore_in") == 0)
		return convert_hstore;
	if (strcmp(name, "vector_in") == 0 || strcmp(name, "halfvec_in") == 0)
		return convert_string;
	return convert_by_input;
}

Converter *
converter_create(Oid type, int32 typmod, const Reading *reading)
{
	Converter *converter = palloc0(sizeof(Converter));
	Oid input;

	check_stack_depth();
	converter->context = CurrentMemoryContext;
	converter->typmod = typmod;
	if (reading != NULL)
		converter->reading = *reading;
	converter->type = getBaseTypeAndTypmod(type, &converter->typmod);
	converter->domain = converter->type != type ? type : InvalidOid;
	getTypeInputInfo(converter->type, &input, &converter->input_param);
	fmgr_info(input, &converter->input);
	converter->convert = builtin_conversion(converter->type);
	converter->times = datetime_kind(converter->type);

	if (type_is_array(converter->type) &&
		get_array_type(get_element_type(converter->type)) == converter->type)
		container_prepare_array(converter, get_element_type(converter->type));
	else if (type_is_rowtype(converter->type))
		container_prepare_composite(converter);
	else if (type_is_range(converter->type))
		converter->times = converter_create(get_range_subtype(converter->type), -1, NULL)->times;
	else if (type_is_multirange(converter->type))
		converter->times = converter_create(get_multirange_range(converter->type), -1, NULL)->times;
	else if (converter->type >= FirstNormalObjectId)
		converter->convert = extension_conversion(input);
	return converter;
}

/* In the JSON text of a container, a NUL is an escape. */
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

static const Value *
read_plainly(const Converter *converter, const Value *value)
{
	const Reading *reading = &converter->reading;

	if (converter->parts == NULL)
		value = value_with_text(value);

	if (reading->encoding != ENCODING_NONE && value->kind != VALUE_ARRAY &&
		(converter->parts == NULL || reading->encoding == ENCODING_JSON))
		value = value_encoded_as(value, reading->encoding, reading->scale);
	if (value->is_binary && reading->encoding == ENCODING_NONE &&
		converter->convert == convert_json && value->encoding > ENCODING_FLOAT &&
		value->encoding != ENCODING_JSON && !value_is_container(value))
		value = value_as_json(value);
	if (value->encoding > ENCODING_FLOAT)
		value = encoding_resolve(value, converter->type);
	if (reading->strips_nul && converter->type != BYTEAOID)
		value = without_nul(value);
	return value;
}

NullableDatum
convert(Converter *converter, const Value *value)
{
	NullableDatum result = {0, true};

	if (!value_is_null(value))
		value = read_plainly(converter, value);
	if (!value_is_null(value))
		result = (NullableDatum){converter->convert(converter, value), false};
	if (OidIsValid(converter->domain))
		domain_check(result.value, result.isnull, converter->domain, &converter->domain_cache,
					 converter->context);
	return result;
}
