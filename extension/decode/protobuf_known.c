/*
 * protobuf_known.c
 *		The types that Google and Confluent define for everyone, and the values that they stand for.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"

#include "decode/protobuf.h"

/* Some 30,000 years, so that the microseconds fit. */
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
	" THURSDAY = 4; FRIDAY = 5; SATURDAY = 6; SUNDAY = 7; }",

	"syntax = 'proto3'; package confluent.type; message Decimal {}",
	NULL,
};

static int64
int64_at(Cursor message, uint32 number)
{
	return (int64) wire_find(message, number, WIRE_VARINT).scalar;
}

static int32
int32_at(Cursor message, uint32 number)
{
	return (int32) int64_at(message, number);
}

/* Counted in microseconds, with a fraction only where there is one. */
static void
add_time(Tape *tape, Bytes name, int64 seconds, int32 nanos, Encoding encoding)
{
	int64 micros;
	int rest = nanos % 1000;

	if (seconds < -MAX_SECONDS || seconds > MAX_SECONDS || nanos <= -1000000000 ||
		nanos >= 1000000000)
		cursor_refuse(&tape->input, "It has a time that is out of range.");
	micros = seconds * USECS_PER_SEC + nanos / 1000;

	/* Before 1970 the two have different signs. */
	if (rest != 0 && micros != 0 && (micros < 0) != (rest < 0))
	{
		rest += micros < 0 ? -1000 : 1000;
		micros += micros < 0 ? 1 : -1;
	}
	if (rest == 0)
		tape_add_integer(tape, name, micros)->encoding = encoding;
	else
		tape_add_text(
			tape, name, VALUE_NUMBER,
			psprintf("%s" INT64_FORMAT ".%03d", rest < 0 ? "-" : "", Abs(micros), Abs(rest)))
			->encoding = encoding;
}

static void
read_timestamp(Tape *tape, Cursor message, Bytes name)
{
	add_time(tape, name, int64_at(message, 1), int32_at(message, 2), ENCODING_EPOCH_US);
}

static void
read_duration(Tape *tape, Cursor message, Bytes name)
{
	add_time(tape, name, int64_at(message, 1), int32_at(message, 2), ENCODING_MICROSECONDS);
}

static void
read_time_of_day(Tape *tape, Cursor message, Bytes name)
{
	int64 minutes = (int64) int32_at(message, 1) * MINS_PER_HOUR + int32_at(message, 2);

	add_time(tape, name, minutes * SECS_PER_MINUTE + int32_at(message, 3), int32_at(message, 4),
			 ENCODING_MICROSECONDS);
}

static void
read_date(Tape *tape, Cursor message, Bytes name)
{
	int32 year = int32_at(message, 1);

	if (year <= 0)
		cursor_refuse(&message, "It has a date without a year.");
	tape_add_text(tape, name, VALUE_STRING,
				  psprintf("%04d-%02d-%02d", year, int32_at(message, 2), int32_at(message, 3)));
}

static void
read_confluent_decimal(Tape *tape, Cursor message, Bytes name)
{
	Bytes unscaled = wire_find(message, 1, WIRE_BYTES).bytes;
	int32 scale = int32_at(message, 3);
	Value *value;

	if (scale < -PG_INT16_MAX || scale > PG_INT16_MAX)
		cursor_refuse(&message, "It has a decimal whose scale is too large.");
	value = tape_add_bytes(tape, name, unscaled.len > 0 ? unscaled : (Bytes){"", 1});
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
