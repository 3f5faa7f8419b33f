/*
 * text.c
 *		A Value's text as PostgreSQL can take it, and the limit on the memory that this may use.
 */
#include "postgres.h"

#include "datatype/timestamp.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "convert/text.h"

/* Well above what the largest record takes if its values are about as long as their text. */
#define MAX_MEMORY_MB 1024

void
text_refuse_binary(const Value *value)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("\"%s\" is not text", excerpt(value->text, value->len)),
			errhint("If it is a key that holds a binary integer, use key_format => 'int'."));
}

static void
check_no_nul(const Value *value)
{
	if (memchr(value->text, '\0', value->len) != NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNTRANSLATABLE_CHARACTER),
			errmsg("text holds a NUL character, which PostgreSQL cannot store"),
			errhint(
				"To drop such characters, give the column \"strip_nul\": true in the sink's columns."));
}

char *
value_to_cstring(const Value *value)
{
	char *text =
		value_is_container(value) ? pnstrdup(value->text, value->len) : (char *) value->text;

	if (value->kind == VALUE_NUMBER)
		return text;
	text_check_not_binary(value);
	check_no_nul(value);

	/* The decoder has already checked that all but plain bytes are UTF-8. */
	if (value->kind != VALUE_BYTES && GetDatabaseEncoding() == PG_UTF8)
		return text;
	return pg_any_to_server(text, value->len, PG_UTF8);
}

char *
text_of_duration(int64 microseconds)
{
	int64 size = labs(microseconds);

	return psprintf("%s%02lld:%02d:%02d.%06d", microseconds < 0 ? "-" : "",
					(long long) (size / USECS_PER_HOUR),
					(int) (size / USECS_PER_MINUTE % MINS_PER_HOUR),
					(int) (size / USECS_PER_SEC % SECS_PER_MINUTE), (int) (size % USECS_PER_SEC));
}

void
convert_check_memory(void)
{
	CHECK_FOR_INTERRUPTS();
	if (MemoryContextMemAllocated(CurrentMemoryContext, false) > (Size) MAX_MEMORY_MB * 1024 * 1024)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("record takes too much memory to convert"),
				errdetail("The limit is %d MB.", MAX_MEMORY_MB));
}
