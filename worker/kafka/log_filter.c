/*
 * log_filter.c
 *		Leaves the text of a statement out of a log entry if it may hold a password.
 *
 * PostgreSQL logs an error with the client's statement, and with a context that quotes the
 * statements of any functions.  We leave both out in two cases:
 *
 * - The client's statement has begun to create or alter a server or user mapping of lww_kafka.
 *   That covers misspelled options, and a password that is an argument of the user's function.
 * - The text names a secret option.  That covers errors that come before any such command starts:
 *   a syntax error, an aborted transaction, or an earlier statement in the same string.
 *
 * The client still gets the whole error.  What an administrator has asked to be logged, as with
 * log_statement, is left alone, or any user could escape it by naming an option in a comment.
 */
#include "postgres.h"

#include "access/xact.h"
#include "foreign/foreign.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"

#include "kafka/allowed_options.h"
#include "kafka/log_filter.h"

static ProcessUtility_hook_type next_utility_hook;
static emit_log_hook_type next_log_hook;

/* The statement to hide is known by the time at which it started, so nothing has to reset this. */
static TimestampTz hidden_statement_start = -1;

void
log_filter_hide_statement(void)
{
	hidden_statement_start = GetCurrentStatementStartTimestamp();
}

/* A server that does not exist counts as ours, since its name may just be mistyped. */
static bool
may_be_our_server(const char *name)
{
	Oid wrapper = get_foreign_data_wrapper_oid("lww_kafka", true);
	const ForeignServer *server = GetForeignServerByName(name, true);

	return OidIsValid(wrapper) && (server == NULL || server->fdwid == wrapper);
}

static bool
may_set_our_options(const Node *statement)
{
	switch (nodeTag(statement))
	{
		case T_CreateForeignServerStmt:
			return strcmp(((const CreateForeignServerStmt *) statement)->fdwname, "lww_kafka") == 0;
		case T_AlterForeignServerStmt:
			return may_be_our_server(((const AlterForeignServerStmt *) statement)->servername);
		case T_CreateUserMappingStmt:
			return may_be_our_server(((const CreateUserMappingStmt *) statement)->servername);
		case T_AlterUserMappingStmt:
			return may_be_our_server(((const AlterUserMappingStmt *) statement)->servername);
		default:
			return false;
	}
}

static void
notice_utility(PlannedStmt *statement, const char *text, bool read_only_tree,
			   ProcessUtilityContext context, ParamListInfo parameters,
			   QueryEnvironment *environment, DestReceiver *destination,
			   QueryCompletion *completion)
{
	if (may_set_our_options(statement->utilityStmt))
		log_filter_hide_statement();
	next_utility_hook(statement, text, read_only_tree, context, parameters, environment,
					  destination, completion);
}

static bool
may_reveal_secret(const ErrorData *entry)
{
	return hidden_statement_start == GetCurrentStatementStartTimestamp() ||
		   (!entry->hide_stmt && text_names_secret_option(debug_query_string)) ||
		   text_names_secret_option(entry->context) ||
		   text_names_secret_option(entry->internalquery);
}

/*
 * A syntax error's message quotes the text at which it was found, and no flag hides an internal
 * query.  The client must still get both, so such an entry is dropped and a plainer one is logged.
 */
static void
replace_if_quoting(ErrorData *entry)
{
	bool quotes_text = entry->sqlerrcode == ERRCODE_SYNTAX_ERROR &&
					   (entry->cursorpos > 0 || entry->internalpos > 0);
	ErrorContextCallback *callbacks = error_context_stack;

	if (!quotes_text && entry->internalquery == NULL)
		return;
	entry->output_to_server = false;

	/* After a warning they are still set, and would give the new entry the same query to hide. */
	error_context_stack = NULL;
	ereport(LOG_SERVER_ONLY, errcode(entry->sqlerrcode),
			errmsg_internal("%s", quotes_text ? "syntax error" : entry->message),
			errdetail("The statement is not shown, since it may hold a password."),
			errhidestmt(true), errhidecontext(true));
	error_context_stack = callbacks;
}

static void
filter_log_entry(ErrorData *entry)
{
	if (may_reveal_secret(entry))
	{
		entry->hide_stmt = true;
		entry->hide_ctx = true;
		replace_if_quoting(entry);
	}

	/* For a deadlock this has the statements of all the sessions.  The plain detail has none. */
	if (text_names_secret_option(entry->detail_log))
		entry->detail_log = NULL;

	if (next_log_hook != NULL && entry->output_to_server)
		next_log_hook(entry);
}

void
log_filter_install_hooks(void)
{
	next_utility_hook = ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = notice_utility;
	next_log_hook = emit_log_hook;
	emit_log_hook = filter_log_entry;
}
