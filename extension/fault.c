/*
 * fault.c
 *		Errors, by whose fault they are, which their SQLSTATE tells.
 */
#include "postgres.h"

#include "access/xact.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/resowner.h"

#include "fault.h"

#define MAX_SENTENCE_BYTES 500

static bool
class_is_one_of(int sqlstate, const char *classes)
{
	const char *code = unpack_sql_state(sqlstate);

	for (; classes[0] != '\0'; classes += classes[2] != '\0' ? 3 : 2)
		if (strncmp(code, classes, 2) == 0)
			return true;
	return false;
}

static bool
raised_in(const ErrorData *error, const char *function)
{
	return error->funcname != NULL && strcmp(error->funcname, function) == 0;
}

FaultKind
fault_kind(const ErrorData *error, bool converting)
{
	int code = error->sqlerrcode;

	/* Connections, rollbacks, resources, cancels, I/O and snapshots. */
	if (class_is_one_of(code, "08 40 53 57 58 72") || code == ERRCODE_LOCK_NOT_AVAILABLE ||
		code == ERRCODE_OBJECT_IN_USE || code == ERRCODE_READ_ONLY_SQL_TRANSACTION)
		return FAULT_PASSING;

	/* A policy refuses one row with the code that otherwise means a missing grant. */
	if (code == ERRCODE_INSUFFICIENT_PRIVILEGE)
		return raised_in(error, "ExecWithCheckOptions") ? FAULT_BAD : FAULT_CONFIG;
	if (code == ERRCODE_FDW_COLUMN_NAME_NOT_FOUND || code == ERRCODE_FDW_OPTION_NAME_NOT_FOUND ||
		code == ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED || code == ERRCODE_DATA_CORRUPTED ||
		code == ERRCODE_INDEX_CORRUPTED)
		return FAULT_CONFIG;

	/* A function's query is wrong; in a domain's check, the fixed search_path may be why. */
	if (class_is_one_of(code, "42 3F") && error->internalquery != NULL)
		return FAULT_CONFIG;

	/* Input functions use any class: tsquery raises a syntax error, regclass an undefined table. */
	if (converting)
		return FAULT_BAD;
	if (class_is_one_of(code, "0A 0B 0F 0L 0P 24 25 26 28 2B 2D 2F 34 3B 3D 3F 42 55 F0 HV XX"))
		return FAULT_CONFIG;

	if (code == ERRCODE_FOREIGN_KEY_VIOLATION || code == ERRCODE_RESTRICT_VIOLATION ||
		code == ERRCODE_UNIQUE_VIOLATION || code == ERRCODE_EXCLUSION_VIOLATION ||
		raised_in(error, "ExecFindPartition"))
		return FAULT_WAITING;

	/* Data, constraints, limits, and whatever a trigger chooses to raise. */
	return FAULT_BAD;
}

static void
append_sentence(StringInfo text, const char *sentence)
{
	int len;

	if (sentence == NULL)
		return;
	len = pg_mbcliplen(sentence, strlen(sentence), MAX_SENTENCE_BYTES);
	if (text->len > 0 && text->data[text->len - 1] != ' ')
		appendStringInfoString(text, strchr(".;?", text->data[text->len - 1]) ? " " : ". ");
	appendBinaryStringInfo(text, sentence, len);
	if (sentence[len] != '\0')
		appendStringInfoString(text, "...");
}

char *
fault_describe(const ErrorData *error, const char *prefix)
{
	StringInfoData text;

	initStringInfo(&text);
	if (prefix != NULL)
		appendStringInfo(&text, "%s: ", prefix);
	append_sentence(&text, error->message);
	append_sentence(&text, error->detail);
	append_sentence(&text, error->hint);
	return text.data;
}

ErrorData *
try_in_subtransaction(void (*work)(void *), void *arg)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		work(arg);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return error;
}

bool
try_reading(void (*work)(void *), void *arg)
{
	ErrorData *error = try_in_subtransaction(work, arg);

	if (error == NULL)
		return true;
	if (fault_kind(error, true) != FAULT_BAD)
		ReThrowError(error);
	FreeErrorData(error);
	return false;
}
