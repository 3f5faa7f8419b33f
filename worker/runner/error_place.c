/*
 * error_place.c
 *		Words an error for lww.status, with the record and the column at which it was raised.
 */
#include "postgres.h"

#include "fault.h"
#include "runner/error_place.h"

/* The last line of an error's context is ours, and names the record. */
char *
describe_with_place(const ErrorData *error)
{
	const char *place = error->context ? strstr(error->context, "sink \"") : NULL;
	const char *column = error->context ? strstr(error->context, "column \"") : NULL;
	char *prefix = NULL;

	if (place != NULL && (place = strstr(place, ", topic \"")) != NULL)
		prefix = pnstrdup(place + 2, strcspn(place + 2, "\n"));
	if (prefix != NULL && column != NULL && (column == error->context || column[-1] == '\n'))
		prefix = psprintf("%s, %s", prefix, pnstrdup(column, strcspn(column, "\n")));
	return fault_describe(error, prefix);
}
