/*
 * relay.c
 *		Gathers one batch while the database applies the one before.
 *
 * A message is acknowledged only once its batch has committed.  A batch whose fate is unknown is
 * sent again, and a broker that has missed an acknowledgement delivers again; the sink makes both
 * harmless.  Either side must be there at the start, and after that is waited for.
 */
#include "postgres_fe.h"

#include "common/logging.h"

#include "database.h"
#include "relay.h"

#define BACKOFF_MIN_MS 100
#define BACKOFF_MAX_MS 5000

/* How long to wait for the database, with room for more messages and without. */
#define GATHERING_WAIT_MS 5
#define RESTING_WAIT_MS 100

/* A broker's count of its messages can run ahead of their delivery. */
#define EMPTY_CHECKS 2

/* The connection to one side. */
typedef struct Link
{
	const char *name;
	bool is_open;
	int delay_ms;
	int64 retry_at;
	char *problem; /* as last logged; NULL while all is well */
} Link;

typedef struct Relay
{
	const Source *source;
	Link to_source;
	Link to_database;
	Batch gathering;
	Batch applying;
	bool is_sent;
	bool cannot_acknowledge; /* so a fetch that works does not show that the source is back */
	int empty_checks;
	char *fatal_problem;
} Relay;

/* Timings, ports and process ids differ at each attempt. */
static bool
differs_only_in_numbers(const char *a, const char *b)
{
	for (;; a++, b++)
	{
		a += strspn(a, "0123456789");
		b += strspn(b, "0123456789");
		if (*a != *b || *a == '\0')
			return *a == *b;
	}
}

static void
link_fail(Link *link)
{
	if (link->problem == NULL || !differs_only_in_numbers(link->problem, last_problem()))
		pg_log_warning("waiting for %s: %s", link->name, last_problem());
	free(link->problem);
	link->problem = pg_strdup(last_problem());
	link->is_open = false;
	link->delay_ms = Min(Max(link->delay_ms * 2, BACKOFF_MIN_MS), BACKOFF_MAX_MS);
	link->retry_at = now_ms() + link->delay_ms;
}

static void
link_has_worked(Link *link)
{
	if (link->problem != NULL)
		pg_log_info("%s is back", link->name);
	free(link->problem);
	link->problem = NULL;
	link->delay_ms = 0;
}

static bool
link_is_due(const Link *link)
{
	return !link->is_open && now_ms() >= link->retry_at;
}

static void
give_up(Relay *relay)
{
	if (relay->fatal_problem == NULL)
		relay->fatal_problem = pg_strdup(last_problem());
}

static bool
is_draining(const Relay *relay)
{
	return stop_requested || relay->fatal_problem != NULL || relay->empty_checks >= EMPTY_CHECKS;
}

/* What has been fetched is still applied, though it can no longer be acknowledged. */
static bool
check_source(Relay *relay, bool ok)
{
	if (ok)
		return true;
	if (relay->source->is_file)
		give_up(relay);
	else
		link_fail(&relay->to_source);
	relay->source->close();
	relay->to_source.is_open = false;
	relay->gathering.receipts = relay->applying.receipts = 0;
	return false;
}

/* Returns false if the batch in hand is never going to commit. */
static bool
check_database(Relay *relay, Verdict verdict)
{
	if (verdict == VERDICT_OK || verdict == VERDICT_BUSY)
		return true;
	database_close();
	relay->is_sent = false;
	if (verdict == VERDICT_REFUSED || stop_requested)
	{
		give_up(relay);
		return false;
	}
	link_fail(&relay->to_database);
	return true;
}

static void
gather(Relay *relay)
{
	const Source *source = relay->source;
	bool is_idle = relay->gathering.count == 0 && relay->applying.count == 0;
	bool is_empty = false;

	if (link_is_due(&relay->to_source))
		relay->to_source.is_open = check_source(relay, source->open());
	if (!relay->to_source.is_open || batch_is_full(&relay->gathering) ||
		!check_source(relay, source->fetch(&relay->gathering, is_idle)))
		return;
	if (!relay->cannot_acknowledge)
		link_has_worked(&relay->to_source);

	if (is_idle && relay->gathering.count == 0 && !stop_requested &&
		(options.until_empty || source->is_file))
		check_source(relay, source->check_empty(&is_empty));
	relay->empty_checks = is_empty ? relay->empty_checks + 1 : 0;
}

static bool
send_next(Relay *relay)
{
	if (relay->applying.count == 0)
	{
		Batch spare = relay->applying;

		relay->applying = relay->gathering;
		relay->gathering = spare;
	}
	if (relay->applying.count == 0 || relay->is_sent)
		return true;

	if (link_is_due(&relay->to_database) || (!relay->to_database.is_open && stop_requested))
	{
		Verdict verdict = database_open();

		if (verdict != VERDICT_OK)
			return check_database(relay, verdict);
		relay->to_database.is_open = true;
	}
	if (!relay->to_database.is_open)
		return true;

	/* A pause holds brokers back.  Whoever loads a file means to do it now. */
	relay->is_sent = true;
	return check_database(relay, database_send(&relay->applying, relay->source->is_file));
}

static bool
await_commit(Relay *relay)
{
	const Source *source = relay->source;
	Verdict verdict =
		database_await(batch_is_full(&relay->gathering) ? RESTING_WAIT_MS : GATHERING_WAIT_MS);
	int receipts = relay->applying.receipts;
	bool goes_on;

	if (verdict != VERDICT_OK)
		return check_database(relay, verdict);
	link_has_worked(&relay->to_database);
	batch_reset(&relay->applying);
	relay->is_sent = false;

	/* The database need not wait while we acknowledge. */
	goes_on = send_next(relay);
	if (receipts > 0 && source->acknowledge != NULL)
		relay->cannot_acknowledge = !check_source(relay, source->acknowledge(receipts));
	return goes_on;
}

static void
run(Relay *relay)
{
	const Source *source = relay->source;

	while (!is_draining(relay) || relay->gathering.count + relay->applying.count > 0)
	{
		if (!is_draining(relay))
			gather(relay);
		if (!send_next(relay))
			return;
		if (relay->is_sent && !await_commit(relay))
			return;
		if (!relay->is_sent && (relay->applying.count > 0 || !relay->to_source.is_open))
			pg_usleep(RESTING_WAIT_MS * 1000L);
		if (relay->to_source.is_open && source->keep_alive != NULL)
			check_source(relay, source->keep_alive());
		report_progress(source->share_read != NULL ? source->share_read() : -1);
	}
}

int
relay_run(const Source *source)
{
	Relay relay = {source,
				   {"the source", true},
				   {"the database", true},
				   batch_create(options.batch_size),
				   batch_create(options.batch_size)};

	if (database_open() != VERDICT_OK || !source->open())
	{
		pg_log_error("%s", last_problem());
		database_close();
		source->close();
		return STATUS_FAILED;
	}

	run(&relay);
	source->close();
	database_close();
	report_totals();

	if (relay.fatal_problem != NULL)
	{
		pg_log_error("%s", relay.fatal_problem);
		return STATUS_FAILED;
	}
	if (relay.empty_checks < EMPTY_CHECKS && (options.until_empty || source->is_file))
	{
		pg_log_error("stopped before the end");
		return STATUS_CUT_SHORT;
	}
	return 0;
}
