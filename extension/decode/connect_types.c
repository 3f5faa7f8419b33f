/*
 * connect_types.c
 *		The types of Kafka Connect and Debezium, which their schemas name in JSON and in Avro alike.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "decode/connect_types.h"

typedef struct NamedType
{
	const char *name;
	Encoding encoding;
	Oid type;
	const char *parameter; /* the one that gives the scale, if any */
} NamedType;

static const NamedType basic_types[] = {
	{"int8", ENCODING_INTEGER, INT2OID},  {"int16", ENCODING_INTEGER, INT2OID},
	{"int32", ENCODING_INTEGER, INT4OID}, {"int64", ENCODING_INTEGER, INT8OID},
	{"float", ENCODING_FLOAT, FLOAT4OID}, {"double", ENCODING_FLOAT, FLOAT8OID},
	{"boolean", ENCODING_NONE, BOOLOID},  {"bytes", ENCODING_BASE64, BYTEAOID},
	{"string", ENCODING_PLAIN, TEXTOID},  {NULL},
};

/* Those that are not here, such as Enum and Xml, are just their basic type. */
static const NamedType logical_types[] = {
	{"org.apache.kafka.connect.data.Date", ENCODING_EPOCH_DAYS, DATEOID},
	{"org.apache.kafka.connect.data.Decimal", ENCODING_DECIMAL, NUMERICOID, "scale"},
	{"org.apache.kafka.connect.data.Time", ENCODING_MILLISECONDS, TIMEOID},
	{"org.apache.kafka.connect.data.Timestamp", ENCODING_EPOCH_MS, TIMESTAMPOID},
	{"io.debezium.data.Bits", ENCODING_BITS, VARBITOID, "length"},
	{"io.debezium.data.Json", ENCODING_JSON, JSONBOID},
	{"io.debezium.data.SparseDoubleVector", ENCODING_SPARSE_VECTOR, JSONBOID},
	{"io.debezium.data.SparseVector", ENCODING_SPARSE_VECTOR, JSONBOID},
	{"io.debezium.data.Uuid", ENCODING_PLAIN, UUIDOID},
	{"io.debezium.data.VariableScaleDecimal", ENCODING_DECIMAL, NUMERICOID},
	{"io.debezium.data.geometry.Circle", ENCODING_GEOMETRY, CIRCLEOID},
	{"io.debezium.data.geometry.Geography", ENCODING_GEOMETRY, JSONBOID},
	{"io.debezium.data.geometry.Geometry", ENCODING_GEOMETRY, JSONBOID},
	{"io.debezium.data.geometry.Line", ENCODING_GEOMETRY, LINEOID},
	{"io.debezium.data.geometry.Point", ENCODING_GEOMETRY, POINTOID},
	{"io.debezium.time.Date", ENCODING_EPOCH_DAYS, DATEOID},
	{"io.debezium.time.Interval", ENCODING_PLAIN, INTERVALOID},
	{"io.debezium.time.IsoDate", ENCODING_EPOCH_DAYS, DATEOID},
	{"io.debezium.time.IsoTime", ENCODING_PLAIN, TIMEOID},
	{"io.debezium.time.IsoTimestamp", ENCODING_EPOCH_US, TIMESTAMPOID},
	{"io.debezium.time.MicroDuration", ENCODING_MICROSECONDS, INTERVALOID},
	{"io.debezium.time.MicroTime", ENCODING_MICROSECONDS, TIMEOID},
	{"io.debezium.time.MicroTimestamp", ENCODING_EPOCH_US, TIMESTAMPOID},
	{"io.debezium.time.NanoDuration", ENCODING_NANOSECONDS, INTERVALOID},
	{"io.debezium.time.NanoTime", ENCODING_NANOSECONDS, TIMEOID},
	{"io.debezium.time.NanoTimestamp", ENCODING_EPOCH_NS, TIMESTAMPOID},
	{"io.debezium.time.StructuredDate", ENCODING_EPOCH_DAYS, DATEOID},
	{"io.debezium.time.StructuredDuration", ENCODING_MICROSECONDS, INTERVALOID},
	{"io.debezium.time.StructuredTime", ENCODING_MICROSECONDS, TIMEOID},
	{"io.debezium.time.StructuredTimestamp", ENCODING_EPOCH_US, TIMESTAMPOID},
	{"io.debezium.time.StructuredZonedTime", ENCODING_MICROSECONDS, TIMETZOID},
	{"io.debezium.time.StructuredZonedTimestamp", ENCODING_EPOCH_US, TIMESTAMPTZOID},
	{"io.debezium.time.Time", ENCODING_MILLISECONDS, TIMEOID},
	{"io.debezium.time.Timestamp", ENCODING_EPOCH_MS, TIMESTAMPOID},
	{"io.debezium.time.ZonedTime", ENCODING_PLAIN, TIMETZOID},
	{"io.debezium.time.ZonedTimestamp", ENCODING_PLAIN, TIMESTAMPTZOID},
	{NULL},
};

int16
scale_from_value(const Value *value)
{
	char *end;
	long scale;

	if (value == NULL || value_is_container(value))
		return SCALE_UNKNOWN;
	scale = strtol(value->text, &end, 10);
	if (end == value->text || *end != '\0' || scale <= SCALE_UNKNOWN || scale > PG_INT16_MAX)
		return SCALE_UNKNOWN;
	return scale;
}

static bool
find_declared_type(const NamedType *table, const Value *name, const Value *parameters,
				   DeclaredType *declared)
{
	for (; table->name != NULL; table++)
	{
		if (!value_is_text(name, table->name))
			continue;
		*declared = (DeclaredType){
			table->encoding, table->type,
			scale_from_value(table->parameter ? value_member(parameters, table->parameter) : NULL)};
		return true;
	}
	return false;
}

bool
connect_basic_type(const Value *name, DeclaredType *declared)
{
	return find_declared_type(basic_types, name, NULL, declared);
}

bool
connect_logical_type(const Value *name, const Value *parameters, DeclaredType *declared)
{
	return find_declared_type(logical_types, name, parameters, declared);
}
