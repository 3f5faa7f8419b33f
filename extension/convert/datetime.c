/*
 * datetime.c
 *		Converts dates, times and intervals without guessing.
 *
 * PostgreSQL's input functions take much that a replay, or another reader, would see otherwise:
 * "now", 01/02/2024, CST, or an offset that "timestamp" quietly drops.  Such text is refused
 * before it reaches them, and a time with an offset is always moved to UTC.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "convert/convert.h"
#include "convert/encoding.h"

#define DIGITS "0123456789"
#define PUNCTUATION "{}[](),\"\\"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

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

pg_noreturn static void
refuse(const char *text, const char *why)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
			errmsg("time \"%s\" %s", excerpt(text, strlen(text)), why),
			errhint("Write times as in ISO 8601: 2024-02-01T09:30:00+01:00."));
}

static bool
word_is_one_of(const char *word, size_t len, const char *const *choices)
{
	for (; *choices != NULL; choices++)
		if (strlen(*choices) == len && pg_strncasecmp(word, *choices, len) == 0)
			return true;
	return false;
}

static void
check_words_and_dates(const char *text)
{
	static const char *const relative[] = {"now", "today", "tomorrow", "yesterday", NULL};

	for (const char *at = text; *at != '\0';)
	{
		size_t len = strspn(at, LETTERS);

		if (word_is_one_of(at, len, relative))
			refuse(text, "would differ on a replay");
		if (len == 0 && (len = strspn(at, DIGITS "./-")) > 0)
		{
			size_t first = strspn(at, DIGITS);
			size_t second = first < len ? strspn(at + first + 1, DIGITS) : 0;

			if ((first == 1 || first == 2) && (second == 1 || second == 2) &&
				at[first + 1 + second] == at[first] &&
				isdigit((unsigned char) at[first + second + 2]))
				refuse(text, "is ambiguous, since it does not start with the year");
		}
		at += Max(len, 1);
	}
}

/*
 * Checks, field by field as PostgreSQL cuts it up, the text of one time.  Returns whether it
 * names a zone other than UTC.
 */
static bool
check_fields(const char *text, bool has_date)
{
	static const char *const utc[] = {"z", "utc", "gmt", "ut", "zulu", NULL};
	char buffer[MAXDATELEN + MAXDATEFIELDS];
	char *fields[MAXDATEFIELDS];
	int types[MAXDATEFIELDS];
	int count;
	bool has_year = !has_date;
	bool has_month_name = false;
	bool has_zone = false;
	const char *first_number = NULL;

	if (ParseDateTime(text, buffer, sizeof(buffer), fields, types, MAXDATEFIELDS, &count) != 0)
		return false;
	for (int i = 0; i < count; i++)
	{
		const char *field = fields[i];
		size_t letters = strspn(field, LETTERS);
		int meaning = UNKNOWN_FIELD;
		int unused;

		if (letters > 0)
			meaning = DecodeSpecial(i, pnstrdup(field, letters), &unused);
		if (types[i] == DTK_SPECIAL || meaning == RESERV)
			has_year = true;
		has_month_name |= meaning == MONTH;
		has_zone |= types[i] == DTK_TZ
						? strpbrk(field, "123456789") != NULL
						: letters > 0 && meaning == UNKNOWN_FIELD && field[letters] == '/';
		if (types[i] == DTK_NUMBER && first_number == NULL && !has_year)
			first_number = field;
		if (letters > 0 && meaning == UNKNOWN_FIELD && field[letters] != '/' && letters <= 5 &&
			(field[letters] != '\0' || !word_is_one_of(field, letters, utc)))
			refuse(text, "has a time zone that could mean several, or a word that is unknown");
		if (types[i] == DTK_NUMBER && strspn(field, DIGITS) == 6 && i == 0)
			continue;
		for (const char *at = field;
			 (types[i] == DTK_DATE || types[i] == DTK_NUMBER) && *at != '\0'; at++)
			has_year |= strspn(at, DIGITS) >= 4;
	}
	if (!has_year && strpbrk(text, DIGITS) != NULL)
		refuse(text, "is ambiguous, since it has no year of four digits");
	if (first_number != NULL && strspn(first_number, DIGITS) < 4 && !has_month_name)
		refuse(text, "is ambiguous, since it does not start with the year");
	return has_zone;
}

int
datetime_kind(Oid type)
{
	switch (type)
	{
		case DATEOID:
			return TIMES_WITH_DATE;
		case TIMESTAMPTZOID:
			return TIMES_WITH_DATE | TIMES_WITH_ZONE;
		case TIMESTAMPOID:
			return TIMES_WITH_DATE | TIMES_WITHOUT_ZONE;
		case TIMETZOID:
			return TIMES_WITH_ZONE;
		case TIMEOID:
			return TIMES_WITHOUT_ZONE;
		default:
			return 0;
	}
}

/* Does it start as 2024-02 or as 09:30 does? */
static bool
looks_like_time(const char *text)
{
	size_t digits = strspn(text, DIGITS);

	return ((digits == 4 && text[4] == '-') || (digits == 2 && text[2] == ':')) &&
		   strspn(text + digits + 1, DIGITS) == 2;
}

/*
 * Checks the text of a range, array or row that has times in it.  Its input function gets it
 * whole, so an offset that would be dropped can only be refused.
 */
void
datetime_check_literal(const char *text, int times)
{
	bool drops_zones = (times & TIMES_WITHOUT_ZONE) && !(times & TIMES_WITH_ZONE);
	bool only_times = !(times & TIMES_AMONG_OTHERS);

	check_words_and_dates(text);

	/* An array may start with its bounds. */
	if (text[0] == '[' && strstr(text, "]=") != NULL)
		text = strstr(text, "]=");
	for (const char *at = text; *(at += strspn(at, PUNCTUATION " ")) != '\0';)
	{
		char *part = pnstrdup(at, strcspn(at, PUNCTUATION));
		bool is_time = only_times ? strpbrk(part, DIGITS) != NULL : looks_like_time(part);

		if (is_time && check_fields(part, only_times && (times & TIMES_WITH_DATE)) && drops_zones)
			ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
					errmsg("time \"%s\" would lose its zone", excerpt(part, strlen(part))),
					errhint("Give the column a type with a time zone, or write the time in UTC."));
		at += strlen(part);
		pfree(part);
	}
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

/* Drops what Java and Go write after the offset, which already says it all. */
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

/* ISO 8601 gives a sign to a year after 9999 or before 1, and has a year 0. */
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
	check_words_and_dates(text);
	if (check_fields(text, is_timestamp || type == DATEOID) && type == TIMEOID)
		return time_in_utc(text, converter->typmod);

	/* In UTC a timestamptz is also the right timestamp, and it has honoured any offset. */
	if (is_timestamp)
		return DirectFunctionCall3(timestamptz_in, CStringGetDatum(text), InvalidOid,
								   Int32GetDatum(converter->typmod));
	return InputFunctionCall(&converter->input, text, converter->input_param, converter->typmod);
}
