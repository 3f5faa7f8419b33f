/*
 * relay.c
 *		Gathers one batch while the database applies the one before.
 *
 * A message is acknowledged only once its batch has committed.  A batch whose fate is unknown is
 * sent again, and a broker that has missed an acknowledgement delivers again; the sink makes both
 * harmless.  If the database or the broker cannot be reached at the start, the relay exits; if one
 * is lost later, the relay waits for it.
 */
#include "postgres_fe.h"

#include "common/logging.h"

#include "database.h"
#include "relay.h"
#include "stop.h"

#define BACKOFF_MIN_MS 100
#define BACKOFF_MAX_MS 5000

/* How long to wait for the database while there is room for more messages, and when there is none.
 */
#define GATHERING_WAIT_MS 5
#define IDLE_WAIT_MS 100

/* A broker may report an empty queue while messages are on their way to us, so we ask again. */
#define EMPTY_CHECKS 2

/* The state of the connection to the input or to the database, and when to open it again. */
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
	const Input *input;
	Link to_input;
	Link to_database;
	Batch gathering;
	Batch applying;
	bool is_sent;
	bool cannot_acknowledge; /* while set, a fetch that works does not count as recovery */
	int empty_checks;
	char *fatal_problem;
	bool has_seen_good; /* some message of a file was not bad */
	char *why_all_bad;  /* until then: why the first was */
} Relay;

/* Timings, ports and process ids differ at each attempt, and do not make a problem a new one. */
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
is_finishing(const Relay *relay)
{
	return stop_requested || relay->fatal_problem != NULL || relay->empty_checks >= EMPTY_CHECKS;
}

/*
 * Takes the result of a call to the input, and closes the input if that has failed.  What has been
 * fetched is still applied, though it can no longer be acknowledged.
 */
static bool
check_input(Relay *relay, bool ok)
{
	if (ok)
		return true;
	if (relay->input->is_file)
		give_up(relay);
	else
		link_fail(&relay->to_input);
	relay->input->close();
	relay->to_input.is_open = false;
	relay->gathering.unacknowledged = relay->applying.unacknowledged = 0;
	return false;
}

/* Returns false if the current batch is never going to commit. */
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
	const Input *input = relay->input;
	bool is_idle = relay->gathering.count == 0 && relay->applying.count == 0;
	bool is_empty = false;

	if (link_is_due(&relay->to_input))
		relay->to_input.is_open = check_input(relay, input->open());
	if (!relay->to_input.is_open || batch_is_full(&relay->gathering) ||
		!check_input(relay, input->fetch(&relay->gathering, is_idle)))
		return;
	if (!relay->cannot_acknowledge)
		link_has_worked(&relay->to_input);

	if (is_idle && relay->gathering.count == 0 && !stop_requested &&
		(options.until_empty || input->is_file))
		check_input(relay, input->check_empty(&is_empty));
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

	/* A broker's messages wait while the sink is paused.  A file is loaded all the same. */
	relay->is_sent = true;
	return check_database(relay, database_send(&relay->applying, relay->input->is_file));
}

/* A file without one good record is not the file that was meant, or the sink does not fit it. */
static void
watch_for_good_record(Relay *relay)
{
	char *reason;

	if (!relay->input->is_file || relay->has_seen_good)
		return;
	reason = report_all_are("parked") ? database_why_all_bad(&relay->applying) : NULL;
	relay->has_seen_good = reason == NULL;
	if (relay->why_all_bad == NULL)
		relay->why_all_bad = reason;
	else
		free(reason);
}

static bool
await_commit(Relay *relay)
{
	const Input *input = relay->input;
	Verdict verdict =
		database_await(batch_is_full(&relay->gathering) ? IDLE_WAIT_MS : GATHERING_WAIT_MS);
	int unacknowledged = relay->applying.unacknowledged;
	bool goes_on;

	if (verdict != VERDICT_OK)
		return check_database(relay, verdict);
	link_has_worked(&relay->to_database);
	watch_for_good_record(relay);
	batch_reset(&relay->applying);
	relay->is_sent = false;

	/* Send the next batch first, so that the database works while we acknowledge. */
	goes_on = send_next(relay);
	if (unacknowledged > 0 && input->acknowledge != NULL)
		relay->cannot_acknowledge = !check_input(relay, input->acknowledge(unacknowledged));
	return goes_on;
}

static void
run(Relay *relay)
{
	const Input *input = relay->input;

	while (!is_finishing(relay) || relay->gathering.count + relay->applying.count > 0)
	{
		if (!is_finishing(relay))
			gather(relay);
		if (!send_next(relay))
			return;
		if (relay->is_sent && !await_commit(relay))
			return;
		if (!relay->is_sent && (relay->applying.count > 0 || !relay->to_input.is_open))
			pg_usleep(IDLE_WAIT_MS * 1000L);
		if (relay->to_input.is_open && input->keep_alive != NULL)
			check_input(relay, input->keep_alive());
		report_progress(input->fraction_read != NULL ? input->fraction_read() : -1);
	}
}

int
relay_run(const Input *input)
{
	Relay relay = {input,
				   {"the input", true},
				   {"the database", true},
				   batch_create(options.batch_size),
				   batch_create(options.batch_size)};

	if (database_open() != VERDICT_OK || !input->open())
	{
		pg_log_error("%s", last_problem());
		database_close();
		input->close();
		return STATUS_FAILED;
	}

	run(&relay);
	input->close();
	database_close();
	report_totals();

	if (relay.fatal_problem != NULL)
	{
		pg_log_error("%s", relay.fatal_problem);
		return STATUS_FAILED;
	}
	if (relay.empty_checks < EMPTY_CHECKS && (options.until_empty || input->is_file))
	{
		pg_log_error("stopped before the end");
		return STATUS_CUT_SHORT;
	}
	if (relay.why_all_bad != NULL && !relay.has_seen_good)
	{
		pg_log_error("no record could be applied, and all are in lww.parked");
		pg_log_error_detail("The first: %s", relay.why_all_bad);
		pg_log_error_hint(
			"Mend the sink and call lww.retry, or mend the file and call lww.discard.");
		return STATUS_FAILED;
	}
	return 0;
}
