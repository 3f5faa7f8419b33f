/*
 * number.c
 *		Reads numbers exactly, whether or not they are in quotes.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "convert/number.h"
#include "convert/text.h"

bool
number_read_digits(const Value *value, int64 *result)
{
	uint32 first = value->len > 0 && value->text[0] == '-';
	int64 number = 0;

	if (value->len == first || value->len - first > 18)
		return false;
	for (uint32 i = first; i < value->len; i++)
	{
		if (value->text[i] < '0' || value->text[i] > '9')
			return false;
		number = number * 10 + (value->text[i] - '0');
	}
	*result = first ? -number : number;
	return true;
}

Numeric
number_read(const Value *value)
{
	return DatumGetNumeric(DirectFunctionCall3(numeric_in, CStringGetDatum(value_to_cstring(value)),
											   InvalidOid, Int32GetDatum(-1)));
}

static int
compare(Numeric a, Numeric b)
{
	return DatumGetInt32(DirectFunctionCall2(numeric_cmp, NumericGetDatum(a), NumericGetDatum(b)));
}

/* NaN sorts above every number, so it does not fit either. */
bool
number_round(Numeric number, int64 *result)
{
	if (compare(number, int64_to_numeric(PG_INT64_MIN)) < 0 ||
		compare(number, int64_to_numeric(PG_INT64_MAX)) > 0)
		return false;
	*result = DatumGetInt64(DirectFunctionCall1(numeric_int8, NumericGetDatum(number)));
	return true;
}

int64
number_read_integer(const Value *value, Oid type)
{
	int64 max = type == INT8OID ? PG_INT64_MAX : type == INT4OID ? PG_INT32_MAX : PG_INT16_MAX;
	int64 result = 0;
	bool fits = number_read_digits(value, &result);

	if (!fits)
	{
		bool is_numeric = value->len > 0 && strspn(value->text, "0123456789+-.eE \t") == value->len;
		Numeric number = is_numeric ? number_read(value) : NULL;

		fits = is_numeric && number_round(number, &result);
		if (!is_numeric || (fits && compare(number, int64_to_numeric(result)) != 0))
			ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
					errmsg("\"%s\" is not an integer", excerpt(value->text, value->len)));
	}
	if (!fits || result > max || result < -max - 1)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("value \"%s\" is out of range for type %s", excerpt(value->text, value->len),
					   format_type_be(type)));
	return result;
}
