/*
 * database.c
 *		Calls lww.apply_batch without blocking, so that the relay can fetch and send heartbeats
 *		meanwhile.
 */
#include "postgres_fe.h"

#include <poll.h>

#include "libpq-fe.h"

#include "database.h"
#include "options.h"
#include "report.h"

/* Every name is qualified, since the table's triggers need the session's own search_path. */
#define EQUALS " OPERATOR(pg_catalog.=) "

/* A message is acknowledged once its batch has committed, so the commit must be durable. */
#define PREPARE_SESSION                                                                            \
	"SET default_transaction_isolation = 'read committed';"                                        \
	" SELECT pg_catalog.set_config('synchronous_commit', 'on', false)"                             \
	" WHERE pg_catalog.current_setting('synchronous_commit')" EQUALS "'off';"                      \
	" SELECT pg_catalog.to_regtype('lww.record')::pg_catalog.oid"

/* Only a key can tell that a message which is delivered again is a repeat. */
#define TAKES_REPEATS "NOT key_columns" EQUALS "'{}'"
#define FROM_SINK " FROM lww.sinks WHERE name" EQUALS "$1"
#define CHECK_SINK "SELECT " TAKES_REPEATS FROM_SINK

/* The sink may have been paused, altered or replaced since the check.  Then there are no rows. */
#define APPLY                                                                                      \
	"SELECT outcome, count FROM (SELECT name" FROM_SINK " AND " TAKES_REPEATS                      \
	" AND ($3 OR NOT paused) LIMIT 1) s, lww.apply_batch(name, $2)"

/* A standby has the system identifier of its primary, so a failover keeps it. */
#define IDENTIFY                                                                                   \
	"SELECT pg_catalog.concat(pg_catalog.current_database(), '.', system_identifier)"              \
	" FROM pg_catalog.pg_control_system()"

/* A record that waits for another row is parked too, but is not bad. */
#define PARKED_FOR_GOOD " FROM lww.parked WHERE sink" EQUALS "$1 AND NOT kind" EQUALS "'waiting'"
#define WHY_ALL_BAD                                                                                \
	"WITH sent AS (SELECT COALESCE(value, '') AS value FROM pg_catalog.unnest($2::lww.record[]))"  \
	" SELECT reason" PARKED_FOR_GOOD " AND COALESCE(value, '')" EQUALS "ANY (TABLE sent)"          \
	" AND NOT EXISTS (TABLE sent EXCEPT SELECT COALESCE(value, '')" PARKED_FOR_GOOD ")"            \
	" ORDER BY id LIMIT 1"

#define FLUSH_TIMEOUT_MS 100

static PGconn *connection;
static Oid record_type;
static PGresult *answer; /* the first error for the batch that was sent, or else its last result */

/*
 * Is the error worth another try?  The SQLSTATEs are those after which the server's workers try
 * again.  An error that libpq itself reports has no SQLSTATE, and means a lost connection.
 */
static Verdict
classify_error(const PGresult *result)
{
	static const char *const transient[] = {"08", "40",    "53",    "57",   "58",
											"72", "55P03", "55006", "25006"};
	const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	const char *message = PQresultErrorMessage(result);

	fail("%s", message[0] != '\0' ? message : PQerrorMessage(connection));
	for (size_t i = 0; i < lengthof(transient); i++)
		if (sqlstate == NULL || strncmp(sqlstate, transient[i], strlen(transient[i])) == 0)
			return VERDICT_TRY_AGAIN;
	return PQstatus(connection) == CONNECTION_OK ? VERDICT_REFUSED : VERDICT_TRY_AGAIN;
}

static Verdict
prepare_session(void)
{
	PGresult *result = PQexec(connection, PREPARE_SESSION);
	Verdict verdict = VERDICT_REFUSED;

	if (PQresultStatus(result) != PGRES_TUPLES_OK)
		verdict = classify_error(result);
	else if ((record_type = atooid(PQgetvalue(result, 0, 0))) == InvalidOid)
		fail("database \"%s\" does not have the extension lww_sink", PQdb(connection));
	else
		verdict = VERDICT_OK;
	PQclear(result);
	return verdict;
}

static Verdict
check_sink(void)
{
	PGresult *result = PQexecParams(connection, CHECK_SINK, 1, NULL, &options.sink, NULL, NULL, 0);
	Verdict verdict = VERDICT_REFUSED;

	if (PQresultStatus(result) != PGRES_TUPLES_OK)
		verdict = classify_error(result);
	else if (PQntuples(result) == 0)
		fail("role \"%s\" has no sink \"%s\" in database \"%s\"", PQuser(connection), options.sink,
			 PQdb(connection));
	else if (PQgetvalue(result, 0, 0)[0] != 't')
		fail(
			"sink \"%s\" appends without an event id, so a message that is delivered again would be inserted twice; give it key_columns",
			options.sink);
	else
		verdict = VERDICT_OK;
	PQclear(result);
	return verdict;
}

char *
database_identity(void)
{
	PGresult *result = PQexec(connection, IDENTIFY);
	char *identity = NULL;

	if (PQresultStatus(result) == PGRES_TUPLES_OK)
		identity = pg_strdup(PQgetvalue(result, 0, 0));
	else
		classify_error(result);
	PQclear(result);
	return identity;
}

/* libpq lets a connection string in "dbname" override the parameters that come before it. */
Verdict
database_open(void)
{
	const char *names[] = {"connect_timeout", "keepalives_idle",           "dbname",
						   "client_encoding", "fallback_application_name", NULL};
	const char *values[] = {getenv("PGCONNECT_TIMEOUT") != NULL ? NULL : "10",
							"30",
							options.dbname,
							"UTF8",
							"lww_relay",
							NULL};
	const char *encoding;
	Verdict verdict;

	connection = PQconnectdbParams(names, values, true);
	if (PQstatus(connection) != CONNECTION_OK)
		return classify_error(NULL);
	encoding = PQparameterStatus(connection, "server_encoding");
	database_is_utf8 = encoding != NULL && strcmp(encoding, "UTF8") == 0;
	if ((verdict = prepare_session()) == VERDICT_OK)
		verdict = check_sink();
	PQsetnonblocking(connection, true);
	return verdict;
}

void
database_close(void)
{
	PQclear(answer);
	PQfinish(connection);
	answer = NULL;
	connection = NULL;
}

static bool
wait_for_socket(short events, int timeout_ms)
{
	return poll(&(struct pollfd){PQsocket(connection), events}, 1, timeout_ms) > 0;
}

Verdict
database_send(Batch *batch, bool even_if_paused)
{
	Bytes array = batch_to_array(batch, record_type);
	const char *values[] = {options.sink, array.data, even_if_paused ? "t" : "f"};

	if (!PQsendQueryParams(connection, APPLY, 3, NULL, values, (int[]){0, array.len, 0},
						   (int[]){0, 1, 0}, 0))
		return classify_error(NULL);

	/* The server cannot begin until it has the whole batch, so send it now if the socket lets us.
	 */
	while (PQflush(connection) > 0 && wait_for_socket(POLLOUT, FLUSH_TIMEOUT_MS))
		continue;
	return VERDICT_BUSY;
}

static Verdict
read_answer(void)
{
	Verdict verdict;

	if (PQresultStatus(answer) != PGRES_TUPLES_OK)
		return classify_error(answer);
	for (int row = 0; row < PQntuples(answer); row++)
		report_count(PQgetvalue(answer, row, 0), strtoll(PQgetvalue(answer, row, 1), NULL, 10));
	if (PQntuples(answer) > 0)
		return VERDICT_OK;
	if ((verdict = check_sink()) != VERDICT_OK)
		return verdict;
	fail("sink \"%s\" is paused", options.sink);
	return VERDICT_TRY_AGAIN;
}

/* The rows arrive before the commit, which can still fail.  So we read on to the last result. */
Verdict
database_await(int timeout_ms)
{
	int unsent = PQflush(connection);

	if (unsent >= 0)
		wait_for_socket(POLLIN | (unsent > 0 ? POLLOUT : 0), timeout_ms);
	if (unsent < 0 || !PQconsumeInput(connection))
		return classify_error(NULL);

	while (!PQisBusy(connection))
	{
		PGresult *result = PQgetResult(connection);
		Verdict verdict;

		if (result != NULL && (answer == NULL || PQresultStatus(answer) == PGRES_TUPLES_OK))
		{
			PQclear(answer);
			answer = result;
		}
		else if (result != NULL)
			PQclear(result);
		else
		{
			verdict = read_answer();
			PQclear(answer);
			answer = NULL;
			return verdict;
		}
	}
	return VERDICT_BUSY;
}

char *
database_why_all_bad(Batch *batch)
{
	Bytes array = batch_to_array(batch, record_type);
	const char *values[] = {options.sink, array.data};
	PGresult *result = PQexecParams(connection, WHY_ALL_BAD, 2, NULL, values, (int[]){0, array.len},
									(int[]){0, 1}, 0);
	char *reason = NULL;

	/* They are parked, and nothing shows that they are good. */
	if (PQresultStatus(result) != PGRES_TUPLES_OK)
		reason = pg_strdup("see lww.parked");
	else if (PQntuples(result) > 0)
		reason = pg_strdup(PQgetvalue(result, 0, 0));
	PQclear(result);
	return reason;
}
