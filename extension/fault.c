/*
 * fault.c
 *		Errors, by whose fault they are, which their SQLSTATE tells.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/lsyscache.h"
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

/*
 * A policy refuses a row with the SQLSTATE that otherwise means a missing grant, and names no table
 * or policy in the error.  Where it was raised is all that PostgreSQL gives us to go by.
 */
static bool
is_refused_by_policy(const ErrorData *error)
{
	return error->funcname != NULL && strcmp(error->funcname, "ExecWithCheckOptions") == 0;
}

FaultKind
fault_kind(const ErrorData *error, bool converting)
{
	int code = error->sqlerrcode;

	/* Connections, rollbacks, resources, cancels, I/O and snapshots. */
	if (class_is_one_of(code, "08 40 53 57 58 72") || code == ERRCODE_LOCK_NOT_AVAILABLE ||
		code == ERRCODE_OBJECT_IN_USE || code == ERRCODE_READ_ONLY_SQL_TRANSACTION)
		return FAULT_PASSING;

	if (code == ERRCODE_INSUFFICIENT_PRIVILEGE)
		return is_refused_by_policy(error) ? FAULT_BAD : FAULT_CONFIG;
	if (code == ERRCODE_FDW_COLUMN_NAME_NOT_FOUND || code == ERRCODE_FDW_OPTION_NAME_NOT_FOUND ||
		code == ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED || code == ERRCODE_DATA_CORRUPTED ||
		code == ERRCODE_INDEX_CORRUPTED || code == ERRCODE_SINK_DOES_NOT_FIT)
		return FAULT_CONFIG;

	/* A query in a user's function is wrong, as when a domain's check needs another search_path. */
	if (class_is_one_of(code, "42 3F") && error->internalquery != NULL)
		return FAULT_CONFIG;

	/* Input functions use any class: tsquery raises a syntax error, regclass an undefined table. */
	if (converting)
		return FAULT_BAD;
	if (class_is_one_of(code, "0A 0B 0F 0L 0P 24 25 26 28 2B 2D 2F 34 3B 3D 3F 42 55 F0 HV XX"))
		return FAULT_CONFIG;

	if (code == ERRCODE_FOREIGN_KEY_VIOLATION || code == ERRCODE_RESTRICT_VIOLATION ||
		code == ERRCODE_UNIQUE_VIOLATION || code == ERRCODE_EXCLUSION_VIOLATION)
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

/* A row that no partition takes breaks a check that has no name, on a partitioned table. */
static bool
lacks_partition(const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_CHECK_VIOLATION && error->constraint_name == NULL &&
		   error->schema_name != NULL && error->table_name != NULL &&
		   get_rel_relkind(
			   get_relname_relid(error->table_name, get_namespace_oid(error->schema_name, true))) ==
			   RELKIND_PARTITIONED_TABLE;
}

Fault *
fault_of_record(const ErrorData *error, bool converting, const char *prefix)
{
	Fault *fault = palloc(sizeof(Fault));

	*fault = (Fault){!converting && lacks_partition(error) ? FAULT_WAITING
														   : fault_kind(error, converting),
					 error->sqlerrcode, fault_describe(error, prefix)};
	return fault;
}

Fault *
fault_copy(const Fault *fault, MemoryContext context)
{
	Fault *copy = MemoryContextAlloc(context, sizeof(Fault));

	*copy = (Fault){fault->kind, fault->sqlstate, MemoryContextStrdup(context, fault->reason)};
	return copy;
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
