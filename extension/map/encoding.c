/*
 * encoding.c
 *		Values that stand for something else: a count of milliseconds for a time, and the like.
 */
#include "postgres.h"

#include "common/int.h"
#include "utils/builtins.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "map/encoding.h"
#include "map/field.h"
#include "map/number.h"

const Value *
value_from_integer(int64 number, Encoding encoding)
{
	char text[MAXINT8LEN + 1];
	Value *value = (Value *) value_make(VALUE_NUMBER, text, pg_lltoa(number, text));

	value->encoding = encoding;
	return value;
}

const Value *
value_from_timestamp(TimestampTz time)
{
	char *text;
	Value *value;

	if (time % 1000 == 0)
		return value_from_integer(time / 1000 + UNIX_TO_POSTGRES_USECS / 1000, ENCODING_EPOCH_MS);

	/* Only a record that SQL made can be finer. */
	text = numeric_normalize(numeric_add_opt_error(
		int64_div_fast_to_numeric(time, 3), int64_to_numeric(UNIX_TO_POSTGRES_USECS / 1000), NULL));
	value = (Value *) value_make(VALUE_NUMBER, text, strlen(text));
	value->encoding = ENCODING_EPOCH_MS;
	return value;
}

static bool
read_microseconds(const Value *value, int64 *microseconds)
{
	static const int64 per_unit[] = {[ENCODING_EPOCH_DAYS] = USECS_PER_DAY,
									 [ENCODING_EPOCH_S] = USECS_PER_SEC,
									 [ENCODING_EPOCH_MS] = 1000,
									 [ENCODING_EPOCH_US] = 1};
	bool is_nanoseconds = value->encoding == ENCODING_EPOCH_NS;
	Numeric scale;
	int64 count;

	if (!is_nanoseconds && number_read_digits(value, &count))
		return !pg_mul_s64_overflow(count, per_unit[value->encoding], microseconds);

	scale = is_nanoseconds ? int64_div_fast_to_numeric(1, 3)
						   : int64_to_numeric(per_unit[value->encoding]);
	return number_round(numeric_mul_opt_error(number_read(value), scale, NULL), microseconds);
}

TimestampTz
encoding_read_epoch(const Value *value)
{
	TimestampTz time;

	if (!read_microseconds(value, &time) ||
		pg_sub_s64_overflow(time, UNIX_TO_POSTGRES_USECS, &time) || !IS_VALID_TIMESTAMP(time))
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("time is out of range: %s", excerpt(value->text, value->len)),
				errhint("Is its unit the right one?"));
	return time;
}
