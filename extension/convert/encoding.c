/*
 * encoding.c
 *		Values that stand for something else: a count of milliseconds for a time, and the like.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/int.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "convert/binary.h"
#include "convert/debezium_types.h"
#include "convert/encoding.h"
#include "convert/number.h"
#include "convert/text.h"

static const struct
{
	const char *name; /* for "as"; NULL if only a schema can say it */
	Oid natural_type;
	int64 microseconds; /* in one unit of a time; 0 for a nanosecond */
} encodings[] = {
	[ENCODING_NONE] = {NULL, TEXTOID},
	[ENCODING_PLAIN] = {"text", TEXTOID},
	[ENCODING_INTEGER] = {NULL, INT8OID},
	[ENCODING_FLOAT] = {NULL, FLOAT8OID},
	[ENCODING_EPOCH_DAYS] = {"epoch_days", DATEOID, USECS_PER_DAY},
	[ENCODING_EPOCH_S] = {"epoch_s", TIMESTAMPTZOID, USECS_PER_SEC},
	[ENCODING_EPOCH_MS] = {"epoch_ms", TIMESTAMPTZOID, 1000},
	[ENCODING_EPOCH_US] = {"epoch_us", TIMESTAMPTZOID, 1},
	[ENCODING_EPOCH_NS] = {"epoch_ns", TIMESTAMPTZOID},
	[ENCODING_SECONDS] = {"seconds", INTERVALOID, USECS_PER_SEC},
	[ENCODING_MILLISECONDS] = {"milliseconds", INTERVALOID, 1000},
	[ENCODING_MICROSECONDS] = {"microseconds", INTERVALOID, 1},
	[ENCODING_NANOSECONDS] = {"nanoseconds", INTERVALOID},
	[ENCODING_BASE64] = {"base64", BYTEAOID},
	[ENCODING_HEX] = {"hex", BYTEAOID},
	[ENCODING_DECIMAL] = {"decimal", NUMERICOID},
	[ENCODING_BITS] = {"bits", VARBITOID},
	[ENCODING_JSON] = {"json", JSONBOID},
	[ENCODING_GEOMETRY] = {NULL, JSONBOID},
	[ENCODING_SPARSE_VECTOR] = {NULL, JSONBOID},
};

Encoding
encoding_by_name(const char *name)
{
	StringInfoData names;

	initStringInfo(&names);
	for (Encoding encoding = 0; encoding < lengthof(encodings); encoding++)
	{
		if (encodings[encoding].name == NULL)
			continue;
		if (strcmp(encodings[encoding].name, name) == 0)
			return encoding;
		appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "", encodings[encoding].name);
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("\"as\" cannot be \"%s\"", name), errhint("It can be: %s.", names.data));
}

Oid
encoding_natural_type(Encoding encoding)
{
	return encodings[encoding].natural_type;
}

/* Converts a count in the unit of its encoding.  Returns false if the result does not fit. */
static bool
read_microseconds(const Value *value, int64 *microseconds)
{
	int64 per_unit = encodings[value->encoding].microseconds;
	int64 count;

	if (per_unit > 0 && number_read_digits(value, &count))
		return !pg_mul_s64_overflow(count, per_unit, microseconds);
	return number_round(numeric_mul_opt_error(number_read(value),
											  per_unit > 0 ? int64_to_numeric(per_unit)
														   : int64_div_fast_to_numeric(1, 3),
											  NULL),
						microseconds);
}

/* Recognizes the counts that Debezium and PostgreSQL's JDBC driver send for an infinity. */
static bool
read_infinity(const Value *value, TimestampTz *time)
{
	/* In both lists, -infinity and infinity alternate. */
	static const char *const days[] = {"-2147472691", "-2147472692", "-2147483648", "2147483647"};
	static const char *const others[] = {"-9223372036832400000", "9223372036825200000",
										 "-9223372036854775808", "9223372036854775807"};
	bool in_days = value->encoding == ENCODING_EPOCH_DAYS;

	*time = DT_NOEND;
	if (in_days && value_is_text(value, "2146033979"))
		return true;
	for (size_t i = 0; value->len >= (in_days ? 10 : 19) && i < lengthof(days); i++)
	{
		*time = i % 2 == 0 ? DT_NOBEGIN : DT_NOEND;
		if (value_is_text(value, in_days ? days[i] : others[i]))
			return true;
	}
	return false;
}

pg_noreturn static void
report_out_of_range(const Value *value)
{
	ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
			errmsg("time is out of range: %s %s", excerpt(value->text, value->len),
				   encodings[value->encoding].name),
			errhint("Is its unit the right one?"));
}

TimestampTz
encoding_read_epoch(const Value *value)
{
	TimestampTz time;

	if (read_infinity(value, &time))
		return time;
	if (!read_microseconds(value, &time) ||
		pg_sub_s64_overflow(time, UNIX_TO_POSTGRES_USECS, &time) || !IS_VALID_TIMESTAMP(time))
		report_out_of_range(value);
	return time;
}

static const Value *
make_string(const char *text)
{
	return value_make(VALUE_STRING, text, strlen(text));
}

static const Value *
resolve_duration(const Value *value)
{
	int64 length;

	if (!read_microseconds(value, &length) || length == PG_INT64_MIN)
		report_out_of_range(value);
	return make_string(text_of_duration(length));
}

/* In its isostring mode, Debezium sends an infinity as the date that those counts come to. */
static const Value *
resolve_iso_string(const Value *value)
{
	if (value_is_text(value, "+5877611-06-21Z") ||
		value_is_text(value, "+292278994-08-16T23:00:00Z"))
		return make_string("infinity");
	if (value_is_text(value, "-5877611-06-22Z") ||
		value_is_text(value, "-292275055-05-16T23:00:00Z"))
		return make_string("-infinity");
	/* Bytes stay bytes, which have yet to be checked for UTF-8. */
	return value_make(value->kind, value->text, value->len);
}

static const Value *
resolve_time(const Value *value, Oid type)
{
	char category;
	bool is_preferred;

	if (value->len > 0 && value->text[value->len - 1] == 'Z')
		return type == JSONOID || type == JSONBOID ? value : resolve_iso_string(value);

	/* datetime.c reads these without going through text. */
	if (encoding_is_epoch(value->encoding) &&
		(type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID))
		return value;
	get_type_category_preferred(type, &category, &is_preferred);

	/* A column of numbers takes the count itself. */
	if (category == TYPCATEGORY_NUMERIC ||
		(encoding_is_epoch(value->encoding) && category != TYPCATEGORY_STRING))
		return value;
	if (!encoding_is_epoch(value->encoding))
		return resolve_duration(value);
	if (value->encoding == ENCODING_EPOCH_DAYS)
		return make_string(JsonEncodeDateTime(
			NULL,
			DirectFunctionCall1(timestamp_date, TimestampGetDatum(encoding_read_epoch(value))),
			DATEOID, NULL));
	return make_string(JsonEncodeDateTime(NULL, TimestampTzGetDatum(encoding_read_epoch(value)),
										  TIMESTAMPTZOID, NULL));
}

/* Debezium's structured mode sends a time as its parts, which a row type may take as they are. */
static const Value *
resolve_time_parts(const Value *value, Oid type)
{
	const char *text = type_is_rowtype(type) ? NULL : debezium_structured_time(value);

	return text != NULL ? make_string(text) : value;
}

/* Kafka Connect may be set to write a decimal as a plain number. */
static const Value *
resolve_decimal(const Value *value)
{
	if (value->kind == VALUE_OBJECT)
		return binary_to_decimal(value_scalar_member(value, "value"),
								 number_read_integer(value_scalar_member(value, "scale"), INT2OID));
	if (value->kind == VALUE_NUMBER)
		return value;
	if (value->scale == SCALE_UNKNOWN)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the scale of decimal \"%s\" is unknown", excerpt(value->text, value->len)),
			errhint("Give the column \"as\": \"decimal\" and a \"scale\" in the sink's columns."));
	return binary_to_decimal(value, value->scale);
}

/* One bit comes as a boolean. */
static const Value *
resolve_bits(const Value *value, Oid type)
{
	char category;
	bool is_preferred;

	if (value->kind == VALUE_BOOLEAN)
		return value;
	get_type_category_preferred(type, &category, &is_preferred);
	return category == TYPCATEGORY_NUMERIC ? binary_bits_to_number(value)
										   : binary_to_bits(value, value->scale);
}

/* Writes one of PostgreSQL's own shapes, or else the hex that PostGIS reads. */
static const Value *
resolve_geometry(const Value *value, Oid type)
{
	const char *shape = debezium_shape(value, type);
	const Value *wkb;
	char *hex;

	if (shape != NULL)
		return make_string(shape);
	wkb = binary_from_base64(value_scalar_member(value, "wkb"));
	if (type == BYTEAOID)
		return wkb;
	hex = palloc0(wkb->len * 2 + 1);
	hex_encode(wkb->text, wkb->len, hex);
	if (value_is_null(value_member(value, "srid")))
		return make_string(hex);
	return make_string(psprintf(
		"SRID=%d;%s", (int) number_read_integer(value_scalar_member(value, "srid"), INT4OID), hex));
}

/* Writes pgvector's literal.  Connect sends a map whose keys are numbers as a list of pairs. */
static const Value *
resolve_sparse_vector(const Value *value)
{
	const Value *pairs = value_member(value, "vector");
	StringInfoData text;

	initStringInfo(&text);
	if (pairs == NULL || pairs->kind != VALUE_ARRAY)
		return value;
	for_each_child (pair, pairs)
	{
		if (pair->span != 3 || pair[1].kind != VALUE_NUMBER || pair[2].kind != VALUE_NUMBER)
			return value;
		appendStringInfo(&text, "%s%s:%s", text.len > 0 ? "," : "", pair[1].text, pair[2].text);
	}
	return make_string(
		psprintf("{%s}/%d", text.data,
				 (int) number_read_integer(value_scalar_member(value, "dimensions"), INT4OID)));
}

const Value *
encoding_resolve(const Value *value, Oid type)
{
	bool is_json = type == JSONOID || type == JSONBOID;

	/* An array's encoding applies to its elements, which are resolved one by one. */
	if (value->kind == VALUE_ARRAY)
		return value;
	switch ((Encoding) value->encoding)
	{
		case ENCODING_BASE64:
			return binary_from_base64(value);
		case ENCODING_HEX:
			return binary_from_hex(value);
		case ENCODING_DECIMAL:
			return resolve_decimal(value);
		case ENCODING_BITS:
			return resolve_bits(value, type);
		case ENCODING_JSON:
			return is_json || type == TEXTOID || value->kind == VALUE_OBJECT
					   ? value
					   : json_decode((Bytes){value->text, value->len}, "field");
		case ENCODING_GEOMETRY:
			return is_json ? value : resolve_geometry(value, type);
		case ENCODING_SPARSE_VECTOR:
			return is_json ? value : resolve_sparse_vector(value);
		default:
			if (!encoding_is_indirect(value->encoding))
				return value;
			if (value->kind == VALUE_OBJECT)
				return is_json ? value : resolve_time_parts(value, type);
			return resolve_time(value, type);
	}
}

/* An object is copied whole, since its members must follow it. */
const Value *
value_encoded_as(const Value *value, Encoding encoding, int16 scale)
{
	Value *copy = memcpy(palloc(value->span * sizeof(Value)), value, value->span * sizeof(Value));

	copy->encoding = encoding;
	copy->scale = scale;
	return copy;
}
