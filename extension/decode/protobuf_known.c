/*
 * protobuf_known.c
 *		The types that Google and Confluent define for everyone, and the values that they stand for.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"

#include "decode/protobuf_known.h"
#include "decode/protobuf_wire.h"

/* Some 30,000 years.  The limit keeps a count of microseconds within 64 bits. */
#define MAX_SECONDS INT64CONST(1000000000000)

/* A message that a function below reads needs no fields here. */
const char *const known_files[] = {
	"syntax = 'proto3'; package google.protobuf;"
	"message Timestamp {} message Duration {} message Empty {}"
	"message Any { string type_url = 1; bytes value = 2; }"
	"message FieldMask { repeated string paths = 1; }"
	"message Struct { map<string, Value> fields = 1; }"
	"message ListValue { repeated Value values = 1; }"
	"enum NullValue { NULL_VALUE = 0; }"
	"message Value { oneof kind { NullValue null_value = 1; double number_value = 2;"
	" string string_value = 3; bool bool_value = 4; Struct struct_value = 5; ListValue list_value = 6; } }"
	"message DoubleValue { double value = 1; } message FloatValue { float value = 1; }"
	"message Int64Value { int64 value = 1; } message UInt64Value { uint64 value = 1; }"
	"message Int32Value { int32 value = 1; } message UInt32Value { uint32 value = 1; }"
	"message BoolValue { bool value = 1; } message StringValue { string value = 1; }"
	"message BytesValue { bytes value = 1; }",

	"syntax = 'proto3'; package google.type;"
	"message Date {} message TimeOfDay {} message Decimal { string value = 1; }"
	"message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"
	"message LatLng { double latitude = 1; double longitude = 2; }"
	"message Fraction { int64 numerator = 1; int64 denominator = 2; }"
	"message Interval { google.protobuf.Timestamp start_time = 1; google.protobuf.Timestamp end_time = 2; }"
	"enum DayOfWeek { DAY_OF_WEEK_UNSPECIFIED = 0; MONDAY = 1; TUESDAY = 2; WEDNESDAY = 3;"
	" THURSDAY = 4; FRIDAY = 5; SATURDAY = 6; SUNDAY = 7; }"
	"enum Month { MONTH_UNSPECIFIED = 0; JANUARY = 1; FEBRUARY = 2; MARCH = 3; APRIL = 4; MAY = 5;"
	" JUNE = 6; JULY = 7; AUGUST = 8; SEPTEMBER = 9; OCTOBER = 10; NOVEMBER = 11; DECEMBER = 12; }"
	"enum CalendarPeriod { CALENDAR_PERIOD_UNSPECIFIED = 0; DAY = 1; WEEK = 2; FORTNIGHT = 3;"
	" MONTH = 4; QUARTER = 5; HALF = 6; YEAR = 7; }"
	"message DateTime { int32 year = 1; int32 month = 2; int32 day = 3; int32 hours = 4;"
	" int32 minutes = 5; int32 seconds = 6; int32 nanos = 7;"
	" oneof time_offset { google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; } }"
	"message TimeZone { string id = 1; string version = 2; }"
	"message Color { float red = 1; float green = 2; float blue = 3; google.protobuf.FloatValue alpha = 4; }"
	"message Quaternion { double x = 1; double y = 2; double z = 3; double w = 4; }"
	"message Expr { string expression = 1; string title = 2; string description = 3; string location = 4; }"
	"message LocalizedText { string text = 1; string language_code = 2; }"
	"message PhoneNumber { message ShortCode { string region_code = 1; string number = 2; }"
	" oneof kind { string e164_number = 1; ShortCode short_code = 2; } string extension = 3; }"
	"message PostalAddress { int32 revision = 1; string region_code = 2; string language_code = 3;"
	" string postal_code = 4; string sorting_code = 5; string administrative_area = 6;"
	" string locality = 7; string sublocality = 8; repeated string address_lines = 9;"
	" repeated string recipients = 10; string organization = 11; }",

	"syntax = 'proto3'; package confluent.type; message Decimal {}"
	"message Variant { bytes metadata = 1; bytes value = 2; }",
	NULL,
};

/* The fields of a known message, by number.  All are integers, but the first may be bytes. */
typedef struct Parts
{
	int64 at[5];
	Bytes bytes;
} Parts;

static Parts
read_parts(Input message, uint32 count, WireType first)
{
	Parts parts = {0};
	WireField field;

	Assert(count < lengthof(parts.at));
	while (wire_next(&message, &field))
	{
		if (field.number > count)
			continue;
		if (field.type != (field.number == 1 ? first : WIRE_VARINT))
			input_refuse(
				&message,
				"It has another message in place of a well-known type, so it was written with another schema.");
		parts.at[field.number] = (int64) field.scalar;
		if (field.number == 1)
			parts.bytes = field.bytes;
	}
	return parts;
}

static int32
part_up_to(const Builder *builder, int64 part, int32 most)
{
	if (part < 0 || part > most)
		input_refuse(&builder->input, "It has a date or a time of day that is out of range.");
	return part;
}

/* Adds a count of microseconds, which has a fraction only if the nanoseconds need one. */
static void
add_time(Builder *builder, Bytes name, int64 seconds, int32 nanos, Encoding encoding)
{
	int64 micros;
	int rest = nanos % 1000;

	if (seconds < -MAX_SECONDS || seconds > MAX_SECONDS || nanos <= -1000000000 ||
		nanos >= 1000000000)
		input_refuse(&builder->input, "It has a time that is out of range.");
	micros = seconds * USECS_PER_SEC + nanos / 1000;

	/* Before 1970 the seconds are negative and the nanoseconds are not.  Give both one sign. */
	if (rest != 0 && micros != 0 && (micros < 0) != (rest < 0))
	{
		rest += micros < 0 ? -1000 : 1000;
		micros += micros < 0 ? 1 : -1;
	}
	if (rest == 0)
		builder_add_integer(builder, name, micros)->encoding = encoding;
	else
		builder_add_text(
			builder, name, VALUE_NUMBER,
			psprintf("%s" INT64_FORMAT ".%03d", rest < 0 ? "-" : "", labs(micros), abs(rest)))
			->encoding = encoding;
}

static void
read_timestamp(Builder *builder, Input message, Bytes name)
{
	Parts parts = read_parts(message, 2, WIRE_VARINT);

	add_time(builder, name, parts.at[1], (int32) parts.at[2], ENCODING_EPOCH_US);
}

static void
read_duration(Builder *builder, Input message, Bytes name)
{
	Parts parts = read_parts(message, 2, WIRE_VARINT);

	add_time(builder, name, parts.at[1], (int32) parts.at[2], ENCODING_MICROSECONDS);
}

/* Google's definition allows 24:00 and a leap second. */
static void
read_time_of_day(Builder *builder, Input message, Bytes name)
{
	Parts parts = read_parts(message, 4, WIRE_VARINT);
	int32 seconds = part_up_to(builder, parts.at[1], HOURS_PER_DAY) * SECS_PER_HOUR +
					part_up_to(builder, parts.at[2], MINS_PER_HOUR - 1) * SECS_PER_MINUTE +
					part_up_to(builder, parts.at[3], SECS_PER_MINUTE);

	add_time(builder, name, seconds, part_up_to(builder, parts.at[4], 999999999),
			 ENCODING_MICROSECONDS);
}

/*
 * A part may be 0 for "unknown", as the year of a birthday can be.  A column of dates would take
 * the year 0000 for 1 BC, so it is written as XXXX, which that column refuses.
 */
static void
read_date(Builder *builder, Input message, Bytes name)
{
	Parts parts = read_parts(message, 3, WIRE_VARINT);
	char *text = psprintf("%04d-%02d-%02d", part_up_to(builder, parts.at[1], 9999),
						  part_up_to(builder, parts.at[2], MONTHS_PER_YEAR),
						  part_up_to(builder, parts.at[3], 31));

	if (parts.at[1] == 0)
		memset(text, 'X', 4);
	builder_add_text(builder, name, VALUE_STRING, text);
}

static void
read_confluent_decimal(Builder *builder, Input message, Bytes name)
{
	Parts parts = read_parts(message, 3, WIRE_BYTES);
	int32 scale = (int32) parts.at[3];
	Value *value;

	if (scale < -PG_INT16_MAX || scale > PG_INT16_MAX)
		input_refuse(&message, "It has a decimal whose scale is too large.");
	value = builder_add_bytes(builder, name, parts.bytes.len > 0 ? parts.bytes : (Bytes){"", 1});
	value->encoding = ENCODING_DECIMAL;
	value->scale = scale;
}

static const KnownMessage known_messages[] = {
	{"google.protobuf.Timestamp", TIMESTAMPTZOID, read_timestamp},
	{"google.protobuf.Duration", INTERVALOID, read_duration},
	{"google.protobuf.Struct", JSONBOID},
	{"google.protobuf.ListValue", JSONBOID},
	{"google.protobuf.Value", JSONBOID},
	{"google.protobuf.NullValue", TEXTOID},
	{"google.protobuf.DoubleValue", FLOAT8OID},
	{"google.protobuf.FloatValue", FLOAT4OID},
	{"google.protobuf.Int64Value", INT8OID},
	{"google.protobuf.UInt64Value", NUMERICOID},
	{"google.protobuf.Int32Value", INT4OID},
	{"google.protobuf.UInt32Value", INT8OID},
	{"google.protobuf.BoolValue", BOOLOID},
	{"google.protobuf.StringValue", TEXTOID},
	{"google.protobuf.BytesValue", BYTEAOID},
	{"google.type.Date", DATEOID, read_date},
	{"google.type.TimeOfDay", TIMEOID, read_time_of_day},
	{"google.type.Decimal", NUMERICOID},
	{"confluent.type.Decimal", NUMERICOID, read_confluent_decimal},
};

const KnownMessage *
known_message(const char *full_name)
{
	for (size_t i = 0; i < lengthof(known_messages); i++)
		if (strcmp(known_messages[i].name, full_name) == 0)
			return &known_messages[i];
	return NULL;
}
