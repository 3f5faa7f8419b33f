/*
 * rounding.c
 *		Tells whether a conversion has changed a value, as it does when a type is too coarse.
 *
 * A key or a version must come through unchanged.  So must content, but for this.  Where no schema
 * declares a value's type, the column's is all that we know: it is then a float or a date if the
 * column is, and only the digits of a decimal count.  And the last digits of a double are noise, as
 * in 0.30000000000000004.
 *
 * No type holds less than a microsecond, so that is never counted.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "convert/encoding.h"
#include "convert/number.h"
#include "convert/rounding.h"

#define DIGITS "0123456789"

/* No float has a use for more digits than this. */
#define MAX_DIGITS 40

/* Noise follows a run of zeros or nines, which leaves at most this many digits before it. */
#define DIGITS_BEFORE_NOISE 12

/* What is left of a difference of doubles is below this part of the column's last digit. */
#define RESIDUE 1e-6

/* The digits of a number from its first to its last that is not zero. */
static char *
significant_digits(const char *text)
{
	char *digits = palloc(strlen(text) + 1);
	int len = 0;

	for (; *text != '\0' && *text != 'e' && *text != 'E'; text++)
		if (isdigit((unsigned char) *text) && (len > 0 || *text != '0'))
			digits[len++] = *text;
	while (len > 0 && digits[len - 1] == '0')
		len--;
	digits[len] = '\0';
	return digits;
}

static char *
with_digits(double number, int count)
{
	return psprintf("%.*e", count - 1, number);
}

/* A float has kept a number if it gives back all the digits that were sent, as it does for 0.1. */
static bool
rounds_float(const Converter *converter, const Value *value, Datum result)
{
	bool is_real = converter->type == FLOAT4OID;
	double kept = is_real ? DatumGetFloat4(result) : DatumGetFloat8(result);
	char *sent;
	int count;

	if (value->len <= (is_real ? FLT_DIG : DBL_DIG) || value_is_container(value) ||
		!isfinite(kept) || (!is_real && value->encoding == ENCODING_FLOAT))
		return false;
	sent = significant_digits(value->text);
	count = strlen(sent);
	if (count == 0 || count > MAX_DIGITS)
		return count > 0;
	return strcmp(sent, significant_digits(with_digits(kept, count))) != 0 &&
		   strcmp(sent, significant_digits(is_real ? float_to_shortest_decimal(kept)
												   : double_to_shortest_decimal(kept))) != 0;
}

static Datum
convert_without_modifier(const Converter *converter, const Value *value)
{
	Converter finer = *converter;

	finer.typmod = -1;
	return finer.convert(&finer, value);
}

static bool
numerics_are_equal(Datum a, Datum b)
{
	return DatumGetBool(DirectFunctionCall2(numeric_eq, a, b));
}

static bool
differs_only_by_noise(const Converter *converter, const Value *value, Datum kept)
{
	char *clean;

	if (converter->options.rounding == ROUNDING_REFUSED || value->kind != VALUE_NUMBER ||
		strlen(significant_digits(value->text)) > DBL_DIG + 2)
		return false;
	clean = with_digits(strtod(value->text, NULL), DBL_DIG);
	return strlen(significant_digits(clean)) <= DIGITS_BEFORE_NOISE &&
		   numerics_are_equal(
			   kept, NumericGetDatum(number_read(value_make(VALUE_NUMBER, clean, strlen(clean)))));
}

/* A numeric's modifier has the scale in its low 11 bits, with a sign, and the precision above 16.
 */
#define SCALE_BITS(typmod) (((typmod) -VARHDRSZ) & 0x7ff)
#define SCALE(typmod) ((SCALE_BITS(typmod) ^ 1024) - 1024)

/* 5.01 - 5 is 0.009999999999999787: it has all the digits of a double, and is next to 0.01. */
static bool
differs_only_by_residue(const Converter *converter, const Value *value, Datum kept)
{
	double residue = RESIDUE * pow(10, -SCALE(converter->typmod));
	double sent;
	size_t count;

	if (converter->options.rounding == ROUNDING_REFUSED || value->kind != VALUE_NUMBER)
		return false;
	sent = strtod(value->text, NULL);
	count = strlen(significant_digits(value->text));
	return count >= DBL_DIG - 1 && count <= DBL_DIG + 2 && fabs(sent) * DBL_EPSILON < residue &&
		   fabs(sent - DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, kept))) <
			   residue;
}

static bool
rounds_numeric(const Converter *converter, const Value *value, Datum result)
{
	if (!value_is_container(value) && strpbrk(value->text, "eE") == NULL)
	{
		const char *point = strchr(value->text, '.');

		if ((point != NULL ? (int) strlen(point + 1) : 0) <= SCALE(converter->typmod))
			return false;
	}
	return !numerics_are_equal(result, convert_without_modifier(converter, value)) &&
		   !differs_only_by_noise(converter, value, result) &&
		   !differs_only_by_residue(converter, value, result);
}

static bool
rounds_money(const Converter *converter, const Value *value, Datum result)
{
	Datum kept = DirectFunctionCall1(cash_numeric, result);

	return strchr(value->text, '$') == NULL &&
		   !numerics_are_equal(kept, NumericGetDatum(number_read(value))) &&
		   !differs_only_by_noise(converter, value, kept);
}

static bool
rounds_time(const Converter *converter, const Value *value, Datum result)
{
	int16 len;
	bool by_value;

	get_typlenbyval(converter->type, &len, &by_value);
	return !datumIsEqual(result, convert_without_modifier(converter, value), by_value, len);
}

/* Midnight is a date, in whichever zone it is written. */
static bool
rounds_date(const Converter *converter, const Value *value, Datum result)
{
	const char *time = strchr(value->text, ':');

	if (encoding_is_epoch(value->encoding))
	{
		TimestampTz instant = encoding_read_epoch(value);

		return !TIMESTAMP_NOT_FINITE(instant) && instant % USECS_PER_DAY != 0;
	}
	if (time == NULL)
		return false;
	while (time > value->text && isdigit((unsigned char) time[-1]))
		time--;

	/* What has a sign before it is a zone, and there is no time. */
	if (time > value->text && (time[-1] == '+' || time[-1] == '-'))
		return false;
	return strspn(time, "0:.,") < strspn(time, DIGITS ":.,");
}

static RoundingTest
test_for(Oid type, int32 typmod)
{
	switch (type)
	{
		case FLOAT4OID:
		case FLOAT8OID:
			return rounds_float;
		case DATEOID:
			return rounds_date;
		case MONEYOID:
			return rounds_money;
		case NUMERICOID:
			return typmod >= 0 ? rounds_numeric : NULL;
		case INTERVALOID:
			return typmod >= 0 ? rounds_time : NULL;
		case TIMEOID:
		case TIMETZOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return typmod >= 0 && typmod < MAX_TIMESTAMP_PRECISION ? rounds_time : NULL;
		default:
			return NULL;
	}
}

void
rounding_prepare(Converter *converter)
{
	const ConvertOptions *options = &converter->options;
	RoundingTest test = test_for(converter->type, converter->typmod);

	if (options->rounding == ROUNDING_ALLOWED)
		return;
	converter->rounds_declared = test;
	if (options->rounding == ROUNDING_REFUSED || test == rounds_numeric || test == rounds_money)
		converter->rounds_undeclared = test;
}

int32
rounding_keep_scale(Oid type, int32 typmod)
{
	return type == NUMERICOID && typmod >= 0
			   ? ((NUMERIC_MAX_PRECISION << 16) | SCALE_BITS(typmod)) + VARHDRSZ
			   : -1;
}
