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

/*
 * Returns the digits from that position on, without leading zeros, if they are a whole number.
 * Before a letter they may be hexadecimal.  After a point they are a fraction, unless another
 * follows.
 */
static Bytes
number_at(Bytes string, uint32 start)
{
	uint32 end = start;
	char next;

	while (end < string.len && isdigit((unsigned char) string.data[end]))
		end++;
	next = end < string.len ? string.data[end] : '\0';
	if (isalpha((unsigned char) next) ||
		(start > 0 && string.data[start - 1] == '.' && next != '.'))
		return (Bytes){0};
	while (end - start > 1 && string.data[start] == '0')
		start++;
	return (Bytes){string.data + start, end - start};
}

/* The order of two texts that first differ in a number, as v9 and v10 do; else 0. */
static int
compare_as_numbers(Bytes a, Bytes b)
{
	uint32 start = 0;

	while (start < Min(a.len, b.len) && a.data[start] == b.data[start])
		start++;
	while (start > 0 && isdigit((unsigned char) a.data[start - 1]))
		start--;
	a = number_at(a, start);
	b = number_at(b, start);
	return a.len > 0 && b.len > 0 ? bytes_compare(a, b) : 0;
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
