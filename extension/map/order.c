/*
 * order.c
 *		Where a record stands among others, by a field that has no column to give it a type.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/timestamp.h"

#include "convert/convert.h"
#include "convert/encoding.h"
#include "map/order.h"

/* So that any number type can hold it. */
#define MAX_DIGITS 100

struct Order
{
	const char *text;
	List *fields;
	Converter *to_time;
};

Order *
order_parse(Paths *paths, const char *text)
{
	Order *order = palloc(sizeof(Order));
	const char *at = text;

	*order = (Order){pstrdup(text), NIL, converter_create(TIMESTAMPTZOID, -1, NULL)};
	for (const char *start = at;; start = at += 1 + strspn(at + 1, " "))
	{
		Field *field = path_scan(paths, &at);

		/* Anything but a comma must be the end, or path_parse raises. */
		order->fields = lappend(order->fields, *at == ',' ? field : path_parse(paths, start));
		if (*at != ',')
			return order;
	}
}

#define is_text(value) ((value)->kind == VALUE_STRING || (value)->kind == VALUE_BYTES)

/* Counters are often padded with zeros to sort as text, which JSON's numbers do not allow. */
static bool
is_digits(const Value *value)
{
	for (size_t i = 0; i < value->len; i++)
		if (value->text[i] < '0' || value->text[i] > '9')
			return false;
	return value->len > 0 && value->len <= MAX_DIGITS;
}

static bool
is_number(const Value *value)
{
	if (is_text(value) && is_digits(value))
		return true;
	if (is_text(value))
		value = json_try_parse((Bytes){value->text, value->len});
	return value != NULL && value->kind == VALUE_NUMBER && value->len <= MAX_DIGITS &&
		   strlen(value->text + strcspn(value->text, "eE")) <= strlen("e+99");
}

const char *
order_read(const Order *order)
{
	const Value *value = NULL;
	TimestampTz time;
	ListCell *cell;

	foreach (cell, order->fields)
		if (value_is_null(value))
			value = field_value(lfirst(cell));
	if (value_is_null(value))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("record has no %s to be ordered by", order->text));
	if (value->encoding == ENCODING_DECIMAL)
		value = encoding_resolve(value, NUMERICOID);
	if (!encoding_is_epoch(value->encoding) && is_number(value))
		return value->text;
	if (value->encoding == ENCODING_NONE && !is_text(value))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("record cannot be ordered by its %s", order->text),
				errdetail("That must be a time, or a number of up to %d digits.", MAX_DIGITS));
	time = DatumGetTimestampTz(convert(order->to_time, value).value);
	return psprintf(INT64_FORMAT,
					Min(time, PG_INT64_MAX - UNIX_TO_POSTGRES_USECS) + UNIX_TO_POSTGRES_USECS);
}
