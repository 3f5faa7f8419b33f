/*
 * datetime.c
 *		Converts dates, times and intervals without guessing.
 *
 * Text is checked by time_text.c before an input function gets it.  A time with an offset is always
 * moved to UTC, and a bare number is refused unless something names its unit.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "convert/datetime.h"
#include "convert/encoding.h"
#include "convert/text.h"
#include "convert/time_text.h"

#define DIGITS "0123456789"

static inline bool
take_char(const char **at, char expected)
{
	if (**at != expected)
		return false;
	(*at)++;
	return true;
}

static inline bool
take_number(const char **at, int digits, int max, int *result)
{
	*result = 0;
	for (; digits > 0; digits--, (*at)++)
	{
		if (**at < '0' || **at > '9')
			return false;
		*result = *result * 10 + (**at - '0');
	}
	return *result <= max;
}

/*
 * Reads 2024-01-02T03:04:05[.678901][Z|+01:00], which is most of what is ever sent, at a tenth
 * of the input function's cost.  All else is left to that function, errors included.
 */
static bool
read_rfc3339(const Value *value, TimestampTz *result)
{
	const char *at = value->text;
	int year, month, day, hour, minute, second;
	int zone_hour = 0, zone_minute = 0, zone_sign = 0;
	int64 fraction = 0;

	if (!(take_number(&at, 4, 9999, &year) && take_char(&at, '-') &&
		  take_number(&at, 2, 12, &month) && take_char(&at, '-') && take_number(&at, 2, 31, &day) &&
		  (take_char(&at, 'T') || take_char(&at, ' ')) && take_number(&at, 2, 23, &hour) &&
		  take_char(&at, ':') && take_number(&at, 2, 59, &minute) && take_char(&at, ':') &&
		  take_number(&at, 2, 59, &second)))
		return false;
	if (year == 0 || month == 0 || day == 0 || day > day_tab[isleap(year)][month - 1])
		return false;
	if (take_char(&at, '.'))
		for (int scale = 100000; scale > 0 && *at >= '0' && *at <= '9'; scale /= 10)
			fraction += (*at++ - '0') * scale;
	if (*at == '+' || *at == '-')
	{
		zone_sign = *at++ == '+' ? 1 : -1;
		if (!(take_number(&at, 2, MAX_TZDISP_HOUR, &zone_hour) && take_char(&at, ':') &&
			  take_number(&at, 2, 59, &zone_minute)))
			return false;
	}
	else
		take_char(&at, 'Z');

	minute += (hour - zone_sign * zone_hour) * MINS_PER_HOUR - zone_sign * zone_minute;
	*result = (date2j(year, month, day) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY +
			  minute * USECS_PER_MINUTE + second * USECS_PER_SEC + fraction;
	return at == value->text + value->len;
}

/* ISO 8601 allows a comma before the fraction of a second, and loggers write one. */
static char *
with_decimal_point(char *text)
{
	const char *comma = strrchr(text, ',');
	int at = comma != NULL ? comma - text : 0;

	if (at < 6 || text[at - 3] != ':' || text[at - 6] != ':' ||
		!isdigit((unsigned char) text[at + 1]))
		return text;
	return psprintf("%.*s.%s", at, text, text + at + 1);
}

/* Drops the zone's name that Java and Go write after an offset, since the offset is enough. */
static char *
without_zone_name(char *text)
{
	char *name = strchr(text, '[');
	char *offset;

	if (name != NULL && name - text > 6 && text[strlen(text) - 1] == ']' &&
		(name[-1] == 'Z' || name[-6] == '+' || name[-6] == '-'))
		return pnstrdup(text, name - text);
	name = strrchr(text, ' ');
	offset = name != NULL && name - text > 6 ? name - 5 : NULL;
	if (offset != NULL && offset[-1] == ' ' && (*offset == '+' || *offset == '-') &&
		strspn(offset + 1, DIGITS) == 4 && strspn(name + 1, DIGITS) != 4 &&
		strcmp(name, " BC") != 0)
		return pnstrdup(text, name - text);
	return text;
}

/* Rewrites ISO 8601's signed years, and its year 0 (which is 1 BC), as PostgreSQL reads them. */
static char *
with_era(char *text)
{
	char *rest;
	long year = strtol(text, &rest, 10);
	size_t digits = strspn(text + (*text == '+' || *text == '-'), DIGITS);

	if (*rest != '-' || digits < 4 || digits > 9 || (year > 0 && *text != '+') ||
		strncmp(rest, "-00", 3) == 0)
		return text;
	return year > 0 ? text + 1 : psprintf("%04ld%s BC", 1 - year, rest);
}

static bool
is_bare_number(const Value *value, Oid type)
{
	int sign = value->text[0] == '-';

	if (value->kind == VALUE_NUMBER)
		return true;
	/* 20240201 is ISO 8601's basic form of a date. */
	if (value->len == 8 && strspn(value->text, DIGITS) == 8 && type != INTERVALOID)
		return false;
	return value->len > 0 && strspn(value->text + sign, DIGITS ".") == value->len - sign &&
		   strchr(value->text, '.') == strrchr(value->text, '.');
}

static Datum
from_instant(const Converter *converter, const Value *value, TimestampTz time)
{
	if (converter->type == DATEOID)
		return DirectFunctionCall1(timestamp_date, TimestampGetDatum(time));
	if (converter->type != TIMESTAMPOID && converter->type != TIMESTAMPTZOID)
		convert_refuse(converter, value, "It stands for a point in time.");
	if (converter->typmod >= 0)
		return DirectFunctionCall2(timestamp_scale, TimestampGetDatum(time),
								   Int32GetDatum(converter->typmod));
	return TimestampGetDatum(time);
}

/* The input function takes a comma for a space, so "1,5 hours" would be a day and five hours. */
static Datum
convert_interval(Converter *converter, const Value *value)
{
	for (const char *at = strchr(value->text, ','); at != NULL; at = strchr(at + 1, ','))
		if (at > value->text && isdigit((unsigned char) at[-1]) && isdigit((unsigned char) at[1]))
			convert_refuse(converter, value, "Write numbers without commas.");
	return convert_by_input(converter, value);
}

static Datum
time_in_utc(const char *text, int32 typmod)
{
	Datum local =
		DirectFunctionCall3(timetz_in, CStringGetDatum(text), InvalidOid, Int32GetDatum(typmod));

	return DirectFunctionCall1(timetz_time,
							   DirectFunctionCall2(timetz_zone, CStringGetTextDatum("UTC"), local));
}

Datum
convert_datetime(Converter *converter, const Value *value)
{
	Oid type = converter->type;
	bool is_timestamp = type == TIMESTAMPOID || type == TIMESTAMPTZOID;
	TimestampTz time;
	char *text;

	if (value_is_container(value))
		convert_refuse(converter, value, NULL);
	if (encoding_is_epoch(value->encoding))
		return from_instant(converter, value, encoding_read_epoch(value));
	if (is_timestamp && read_rfc3339(value, &time))
		return from_instant(converter, value, time);
	if (is_bare_number(value, type))
		convert_refuse(
			converter, value,
			type == TIMEOID || type == TIMETZOID || type == INTERVALOID
				? "Its unit is unknown. In the sink's columns give the column \"as\": \"seconds\", \"milliseconds\", \"microseconds\" or \"nanoseconds\"."
				: "Its unit is unknown. In the sink's columns give the column \"as\": \"epoch_ms\", \"epoch_s\", \"epoch_us\", \"epoch_ns\" or \"epoch_days\".");
	if (type == INTERVALOID)
		return convert_interval(converter, value);

	text = with_era(with_decimal_point(without_zone_name(value_to_cstring(value))));
	if (datetime_check_text(text, is_timestamp || type == DATEOID) && type == TIMEOID)
		return time_in_utc(text, converter->typmod);

	/* In UTC a timestamptz is also the right timestamp, and it has honoured any offset. */
	if (is_timestamp)
		return DirectFunctionCall3(timestamptz_in, CStringGetDatum(text), InvalidOid,
								   Int32GetDatum(converter->typmod));
	return InputFunctionCall(&converter->input, text, converter->input_param, converter->typmod);
}
