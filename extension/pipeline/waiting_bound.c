/*
 * waiting_bound.c
 *		Refuses a batch that would leave more records waiting than max_buffered allows.
 *
 * Only a batch that adds to them is refused, since what they wait for must always get in.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "pipeline/waiting_bound.h"

static bool
any_waits(const BatchItem *items, int count)
{
	for (const BatchItem *item = items; item < items + count; item++)
		if (item_fault(item) != NULL && item_fault(item)->kind == FAULT_WAITING)
			return true;
	return false;
}

void
waiting_check_bound(const Sink *sink, const BatchItem *items, int count)
{
	if (!any_waits(items, count) ||
		catalog_query(
			"SELECT FROM lww.parked_record WHERE sink_id = $1 AND kind = 'waiting' OFFSET $2 LIMIT 1",
			arg_int4(sink->id), arg_int8(sink->max_buffered))
				.count == 0)
		return;
	ereport(
		ERROR, errcode(ERRCODE_TOO_MANY_WAITING),
		errmsg("sink \"%s\" would have more waiting records than max_buffered allows (" INT64_FORMAT
			   ")",
			   sink->name, sink->max_buffered),
		errdetail("It takes no more until some have landed. lww.parked says what each waits for."),
		errhint(
			"If that comes only later in the same input, or is a time far ahead, discard them or make room: SELECT lww.alter_sink(%s, max_buffered => " INT64_FORMAT
			");",
			quote_literal_cstr(sink->name), Max(sink->max_buffered, 1) * 10));
}
