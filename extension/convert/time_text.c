/*
 * time_text.c
 *		Refuses the text of a time that a replay, or another reader, could read otherwise.
 *
 * PostgreSQL's input functions accept much of that: "now", 01/02/2024, CST, or an offset that
 * "timestamp" quietly drops.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/datetime.h"

#include "convert/time_text.h"
#include "decode/value.h"

#define DIGITS "0123456789"
#define PUNCTUATION "{}[](),\"\\"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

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

/* Refuses words such as "now", and dates such as 01/02/2024, anywhere in the text. */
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
 * Checks the text of one time, in the fields that PostgreSQL cuts it into.  Returns whether it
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

		/* Six digits at the start are YYMMDD, so they hold no year of four digits. */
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

bool
datetime_check_text(const char *text, bool has_date)
{
	check_words_and_dates(text);
	return check_fields(text, has_date);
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

/* The input function gets the literal whole, so an offset that it would drop is refused. */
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
