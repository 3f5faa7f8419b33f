/*
 * debezium_types.c
 *		Debezium's logical types that are sent as objects, rewritten as PostgreSQL's literals.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "convert/binary.h"
#include "convert/debezium_types.h"
#include "convert/number.h"
#include "convert/text.h"

/* In well-known binary: a byte for the byte order, then the kind, then counts and points. */
#define WKB_LITTLE_ENDIAN 1
#define WKB_LINE_STRING 2
#define WKB_POLYGON 3
#define WKB_POINT_SIZE (2 * sizeof(double))

/* Each part must fit in 32 bits, so that their sum in microseconds fits in 64. */
static int
integer_member(const Value *object, const char *name)
{
	return number_read_integer(value_scalar_member(object, name), INT4OID);
}

static const char *
text_member(const Value *object, const char *name)
{
	return value_to_cstring(value_scalar_member(object, name));
}

/* A duration's parts have their names in the plural, and each has its own sign. */
static const char *
clock_text(const Value *value, bool is_duration)
{
	int64 hours = integer_member(value, is_duration ? "hours" : "hour");
	int64 minutes = integer_member(value, is_duration ? "minutes" : "minute");
	int64 seconds = integer_member(value, is_duration ? "seconds" : "second");
	int64 nanos = integer_member(value, "nanos");
	int64 length = hours * USECS_PER_HOUR + minutes * USECS_PER_MINUTE + seconds * USECS_PER_SEC +
				   (nanos + (nanos < 0 ? -500 : 500)) / 1000;

	return text_of_duration(length);
}

/* MySQL's times come as durations, so one without days is written as a time column can read it. */
static const char *
duration_text(const Value *value)
{
	int years = integer_member(value, "years");
	int months = integer_member(value, "months");
	int days = integer_member(value, "days");
	const char *clock = clock_text(value, true);

	if (years == 0 && months == 0 && days == 0)
		return clock;
	return psprintf("%+d years %+d mons %+d days %s%s", years, months, days,
					clock[0] == '-' ? "" : "+", clock);
}

/* Writes the date as in ISO 8601, which has a year 0 as Debezium does. */
static const char *
date_text(const Value *value)
{
	int year = integer_member(value, "year");

	return psprintf(year < 0 || year > 9999 ? "%+05d-%02d-%02d" : "%04d-%02d-%02d", year,
					integer_member(value, "month"), integer_member(value, "day"));
}

static const char *
offset_text(const Value *value)
{
	int64 offset;

	if (value_member(value, "offsetSeconds") == NULL)
		return "";
	offset = integer_member(value, "offsetSeconds");
	return psprintf("%c%02d:%02d:%02d", offset < 0 ? '-' : '+',
					(int) (labs(offset) / SECS_PER_HOUR),
					(int) (labs(offset) / SECS_PER_MINUTE % MINS_PER_HOUR),
					(int) (labs(offset) % SECS_PER_MINUTE));
}

const char *
debezium_structured_time(const Value *value)
{
	const Value *special = value_member(value, "specialValue");
	bool has_date = value_member(value, "year") != NULL;

	if (value_is_text(special, "POSITIVE_INFINITY"))
		return "infinity";
	if (value_is_text(special, "NEGATIVE_INFINITY"))
		return "-infinity";
	if (value_member(value, "years") != NULL)
		return duration_text(value);
	if (value_member(value, "hour") == NULL)
		return has_date ? date_text(value) : NULL;
	return psprintf("%s%s%s%s", has_date ? date_text(value) : "", has_date ? "T" : "",
					clock_text(value, false), offset_text(value));
}

static double
read_coordinate(const char *bytes)
{
	uint64 bits = read_little_endian64(bytes);
	double coordinate;

	memcpy(&coordinate, &bits, sizeof(double));
	return coordinate;
}

/* Where the points of a line string or of a polygon's only ring start; NULL if it is not that. */
static const char *
wkb_points(const Value *wkb, bool is_ring, uint32 *count)
{
	uint32 header = 1 + (is_ring ? 3 : 2) * sizeof(uint32);

	if (wkb->len < header || wkb->text[0] != WKB_LITTLE_ENDIAN ||
		read_little_endian32(wkb->text + 1) != (is_ring ? WKB_POLYGON : WKB_LINE_STRING))
		return NULL;
	*count = read_little_endian32(wkb->text + header - sizeof(uint32));
	return (uint64) *count * WKB_POINT_SIZE == wkb->len - header ? wkb->text + header : NULL;
}

/* A box, lseg, path or polygon comes as the nearest PostGIS shape, named in "extensions". */
static const char *
points_text(const Value *value, Oid type)
{
	const Value *extensions = value_member(value, "extensions");
	bool is_ring = type == BOXOID || type == POLYGONOID;
	bool is_closed = is_ring || value_is_text(value_member(extensions, "closed"), "true");
	uint32 count = 0;
	const char *points =
		wkb_points(binary_from_base64(value_scalar_member(value, "wkb")), is_ring, &count);
	StringInfoData text;

	if (points == NULL || count <= is_ring ||
		!value_is_text(value_member(extensions, "type"), format_type_be(type)))
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("geometry is not of type %s: %s", format_type_be(type),
					   excerpt(value->text, value->len)));

	/* A ring ends on its first point again, and a box is two opposite corners of one. */
	initStringInfo(&text);
	for (uint32 i = 0; i < count - is_ring; i += type == BOXOID ? 2 : 1)
	{
		const char *point = points + i * WKB_POINT_SIZE;

		CHECK_FOR_INTERRUPTS();
		appendStringInfo(&text, "%s(%.17g,%.17g)", i > 0 ? "," : "", read_coordinate(point),
						 read_coordinate(point + sizeof(double)));
	}
	return psprintf(is_closed ? "(%s)" : "[%s]", text.data);
}

const char *
debezium_shape(const Value *value, Oid type)
{
	const Value *center = value_member(value, "center");

	if (center != NULL)
		return psprintf("<(%s,%s),%s>", text_member(center, "x"), text_member(center, "y"),
						text_member(value, "radius"));
	if (value_member(value, "a") != NULL)
		return psprintf("{%s,%s,%s}", text_member(value, "a"), text_member(value, "b"),
						text_member(value, "c"));
	if (type == POINTOID)
		return psprintf("(%s,%s)", text_member(value, "x"), text_member(value, "y"));
	if (type == BOXOID || type == LSEGOID || type == PATHOID || type == POLYGONOID)
		return points_text(value, type);
	return NULL;
}
