/*
 * version_guard.c
 *		Notices a version that would not order its key's records.
 *
 * One that is far in the future would freeze the key.  A number in a text column would sort as
 * text.  And of two paths that give different kinds of number, one would always win.  An "expr"
 * makes what the user wants of the field, so only its result is looked at.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "convert/encoding.h"
#include "map/version_guard.h"

/* A count of milliseconds since 1970 is between these from 1973 until the year 5138. */
#define MIN_MILLISECONDS 1e11
#define MAX_MILLISECONDS 1e14

/* What can be known of a version column before any record. */
typedef struct VersionColumn
{
	Oid type;
	bool sorts_as_text;
	bool may_be_timestamp; /* it is a number, from a field or else from the record's timestamp */
	bool is_counter;       /* any other number */
} VersionColumn;

struct VersionGuard
{
	const Intake *intake;
	VersionColumn *columns; /* by the columns of the Layout */
	int64 max_future;
	TimestampTz latest; /* that was allowed when the clock was last read */
};

static bool
reads_part(const Intake *intake, const ColumnMap *map, Part part)
{
	return map->expression == NULL && list_member_ptr(map->fields, intake->paths->roots[part]);
}

static void
check_offset(const Intake *intake, const ColumnMap *map, const VersionColumn *column)
{
	if (!reads_part(intake, map, PART_OFFSET))
		return;
	if (list_length(map->fields) > 1)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("version column \"%s\" is read from %s, which do not compare",
				   map_name(intake, map), column_map_describe(map)),
			errdetail("An offset compares only with other offsets."),
			errhint(
				"Give the column one kind of path. If the others are offsets too, give it \"expr\": \"$1::bigint\"."));
	if (column->sorts_as_text)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("version column \"%s\" would sort offsets as text", map_name(intake, map)),
				errhint("Make it a bigint."));
}

/* The record's timestamp has milliseconds, so such a column would make nearly every record bad. */
static void
check_holds_timestamp(const Intake *intake, const ColumnMap *map)
{
	const Converter *converter = map->converter;
	bool is_timestamp = converter->type == TIMESTAMPOID || converter->type == TIMESTAMPTZOID;
	char *type = format_type_with_typemod(converter->type, converter->typmod);

	if (converter->type == DATEOID || converter->type == FLOAT4OID ||
		(is_timestamp && converter->typmod >= 0 && converter->typmod < 3))
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("column \"%s\" has type %s, which would round the record's timestamp",
				   map_name(intake, map), type),
			errhint(
				"Make it a timestamptz. To round on purpose, give the column \"expr\": \"$1::%s\" in the sink's columns.",
				type));
}

static VersionColumn
examine_column(const Intake *intake, const ColumnMap *map)
{
	Oid type = getBaseType(layout_attribute(intake->layout, map->column)->atttypid);
	char category;
	bool is_preferred;

	get_type_category_preferred(type, &category, &is_preferred);
	return (VersionColumn){
		type,
		.sorts_as_text = category == TYPCATEGORY_STRING && map->expression == NULL &&
						 map->converter->options.encoding == ENCODING_NONE,
		.may_be_timestamp = category == TYPCATEGORY_NUMERIC && list_length(map->fields) > 1 &&
							reads_part(intake, map, PART_TIMESTAMP),
		.is_counter = category == TYPCATEGORY_NUMERIC && !reads_part(intake, map, PART_TIMESTAMP),
	};
}

VersionGuard *
version_guard_compile(const Intake *intake, int64 max_future)
{
	VersionGuard *guard = palloc(sizeof(VersionGuard));

	*guard = (VersionGuard){intake, palloc0(intake->layout->ncolumns * sizeof(VersionColumn)),
							max_future, DT_NOBEGIN};
	for_each_map (map, intake)
	{
		if (map_role(intake, map) != ROLE_CONTENT && reads_part(intake, map, PART_TIMESTAMP))
			check_holds_timestamp(intake, map);
		if (map_role(intake, map) != ROLE_VERSION || map->is_position)
			continue;
		guard->columns[map->column] = examine_column(intake, map);
		check_offset(intake, map, &guard->columns[map->column]);
	}
	return guard;
}

static void
check_kind(const VersionColumn *column, const Value *value)
{
	double number;

	if (column->sorts_as_text && value->kind == VALUE_NUMBER &&
		!encoding_is_indirect(value->encoding))
		ereport(
			ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("version %s is a number, and the column sorts as text, where 9 is above 10",
				   excerpt(value->text, value->len)),
			errhint(
				"Give the column a type for numbers. If all versions have one width, give it \"as\": \"text\" in the sink's columns."));
	if (!column->may_be_timestamp || value->encoding == ENCODING_EPOCH_MS)
		return;
	number = strtod(value->text, NULL);
	if (number < MIN_MILLISECONDS || number > MAX_MILLISECONDS)
		ereport(
			ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("version %s does not compare with the timestamp that other records give",
				   excerpt(value->text, value->len)),
			errdetail("That is a count of milliseconds since 1970."),
			errhint(
				"Give the column one kind of path. If this is such a count too, give it \"as\": \"epoch_ms\" in the sink's columns."));
}

static Encoding
unit_of(const ColumnMap *map, const Value *value)
{
	Encoding given = map->converter->options.encoding;

	return given != ENCODING_NONE || value == NULL ? given : value->encoding;
}

/* Protobuf's JSON has large numbers in strings. */
static bool
is_count(const Value *value)
{
	return value->kind == VALUE_NUMBER || (value->kind == VALUE_STRING && value->len > 0 &&
										   strspn(value->text, "0123456789") == value->len);
}

/* DT_NOBEGIN if the version is no time. */
static TimestampTz
time_of(const VersionColumn *column, const ColumnMap *map, const Value *value, Datum version)
{
	int overflow;
	Encoding unit;

	if (column->type == TIMESTAMPTZOID || column->type == TIMESTAMPOID)
		return DatumGetTimestampTz(version);
	if (column->type == DATEOID)
		return date2timestamp_opt_overflow(DatumGetDateADT(version), &overflow);
	unit = unit_of(map, value);
	if (!encoding_is_epoch(unit) || map->expression != NULL || !is_count(value))
		return DT_NOBEGIN;
	return encoding_read_epoch(unit == value->encoding ? value : value_encoded_as(value, unit, 0));
}

/* Is the time one that has passed, if its count is read in the next finer unit? */
static const char *
likely_unit(const VersionGuard *guard, Encoding unit, TimestampTz time)
{
	static const char *const finer[] = {[ENCODING_EPOCH_S] = "epoch_ms",
										[ENCODING_EPOCH_MS] = "epoch_us",
										[ENCODING_EPOCH_US] = "epoch_ns"};
	TimestampTz meant = time / 1000 + UNIX_TO_POSTGRES_USECS / 1000 - UNIX_TO_POSTGRES_USECS;

	if (unit < ENCODING_EPOCH_S || unit > ENCODING_EPOCH_US || TIMESTAMP_NOT_FINITE(time) ||
		meant > guard->latest || meant + UNIX_TO_POSTGRES_USECS < MIN_MILLISECONDS * 1000)
		return NULL;
	return finer[unit];
}

/* The reason does not say what the time is now, so that it stays the same at each attempt. */
static const Fault *
fault_for_future(const VersionGuard *guard, const ColumnMap *map, Encoding unit, TimestampTz time)
{
	const char *likely = likely_unit(guard, unit, time);
	Fault *fault = palloc(sizeof(Fault));

	*fault = (Fault){
		FAULT_WAITING, ERRCODE_DATETIME_VALUE_OUT_OF_RANGE,
		psprintf(
			"column \"%s\": version %s is further ahead of the server's clock than max_future allows. %s To take such versions now, run %s",
			map_name(guard->intake, map), timestamptz_to_str(time),
			likely != NULL
				? psprintf(
					  "Its unit seems to be %s: give the column \"as\": \"%s\" in the sink's columns.",
					  unit == ENCODING_EPOCH_S    ? "milliseconds"
					  : unit == ENCODING_EPOCH_MS ? "microseconds"
												  : "nanoseconds",
					  likely)
				: "It waits for that time, since no other record could change the key until then.",
			statement_to_set(guard->intake, "max_future", "0"))};
	return fault;
}

static pg_noinline const Fault *
check_version(VersionGuard *guard, const ColumnMap *map, const Value *value, Datum version)
{
	const VersionColumn *column = &guard->columns[map->column];
	TimestampTz time;

	if (column->sorts_as_text || column->may_be_timestamp)
		check_kind(column, value);
	if (guard->max_future == 0 || (time = time_of(column, map, value, version)) <= guard->latest)
		return NULL;
	guard->latest = GetCurrentTimestamp() + guard->max_future;
	return time <= guard->latest ? NULL : fault_for_future(guard, map, unit_of(map, value), time);
}

/* Most versions are plain counters, about which there is nothing to ask. */
const Fault *
version_guard_check(VersionGuard *guard, const ColumnMap *map, const Value *value, Datum version)
{
	if (guard->columns[map->column].is_counter && unit_of(map, value) == ENCODING_NONE)
		return NULL;
	return check_version(guard, map, value, version);
}
