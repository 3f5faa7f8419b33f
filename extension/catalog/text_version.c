/*
 * text_version.c
 *		Keeps numbers in a text version from being put in the wrong order.
 *
 * As text, 9 is above 10.  One version alone does not show that it will come to this, since digits
 * of one width sort rightly.  So the order itself objects, just when it would be wrong.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "catalog/text_version.h"
#include "compat.h"
#include "decode/bytes.h"

typedef struct GuardedOrder
{
	SortSupportData as_text;
	const char *column;
} GuardedOrder;

static Bytes
bytes_of(Datum datum)
{
	text *string = DatumGetTextPP(datum);

	/* The type "character" pads with spaces. */
	return (Bytes){VARDATA_ANY(string),
				   bpchartruelen(VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string))};
}

/* Returns the digits that end the text, without leading zeros, and cuts them all off. */
static Bytes
take_number(Bytes *string)
{
	Bytes number = {string->data + string->len, 0};

	while (string->len > 0 && isdigit((unsigned char) string->data[string->len - 1]))
	{
		string->len--;
		number = (Bytes){number.data - 1, number.len + 1};
	}
	while (number.len > 1 && number.data[0] == '0')
		number = (Bytes){number.data + 1, number.len - 1};
	return number;
}

/* The order of two texts that differ only in a number at their end, as v9 and v10 do; else 0. */
static int
compare_as_numbers(Bytes a, Bytes b)
{
	Bytes a_number = take_number(&a);
	Bytes b_number = take_number(&b);

	/* The digits of a fraction do sort as text. */
	if (a_number.len == 0 || b_number.len == 0 || bytes_compare(a, b) != 0 ||
		(a.len > 0 && a.data[a.len - 1] == '.'))
		return 0;
	return bytes_compare(a_number, b_number);
}

static int
compare_guarded(Datum left, Datum right, SortSupport support)
{
	GuardedOrder *guarded = support->ssup_extra;
	int order = guarded->as_text.comparator(left, right, &guarded->as_text);
	Bytes a = bytes_of(left);
	Bytes b = bytes_of(right);
	int as_numbers = compare_as_numbers(a, b);

	if (as_numbers != 0 && (as_numbers > 0) != (order > 0))
		ereport(
			ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("versions \"%s\" and \"%s\" are numbers, and column \"%s\" sorts them as text",
				   excerpt(a.data, a.len), excerpt(b.data, b.len), guarded->column),
			errhint("Give the column a type for numbers, or pad them with zeros to one width."));
	return order;
}

void
text_versions_guard(Layout *layout)
{
	for (SortColumn *sort = layout->versions; sort < layout->versions + layout->nversions; sort++)
	{
		GuardedOrder *guarded;

		if (sort->type != TEXTOID && sort->type != VARCHAROID && sort->type != BPCHAROID)
			continue;
		guarded = palloc(sizeof(GuardedOrder));
		*guarded = (GuardedOrder){sort->order, layout_name(layout, sort->column)};
		sort->order.comparator = compare_guarded;
		sort->order.ssup_extra = guarded;
	}
}
