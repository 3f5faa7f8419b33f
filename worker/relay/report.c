/*
 * report.c
 *		Keeps the last problem, and the count of each outcome.
 */
#include "postgres_fe.h"

#include <time.h>
#include <unistd.h>

#include "common/logging.h"
#include "common/string.h"
#include "lib/stringinfo.h"

#include "report.h"

#define MAX_OUTCOMES 32
#define TERMINAL_INTERVAL_MS 200
#define LOG_INTERVAL_MS 60000

static char problem[2048];

/* The names of the outcomes come from the server, since a newer one may have more of them. */
static struct
{
	char *name;
	int64 count;
} outcomes[MAX_OUTCOMES];

static int64 total;
static bool shows_progress_line;

bool
fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem, sizeof(problem), format, arguments);
	va_end(arguments);
	pg_strip_crlf(problem);
	return false;
}

const char *
last_problem(void)
{
	return problem;
}

int64
now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64) now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void
report_count(const char *outcome, int64 count)
{
	int i = 0;

	while (i < MAX_OUTCOMES - 1 && outcomes[i].name != NULL &&
		   strcmp(outcomes[i].name, outcome) != 0)
		i++;
	if (outcomes[i].name == NULL)
		outcomes[i].name = pg_strdup(outcome);
	outcomes[i].count += count;
	total += count;
}

bool
report_all_are(const char *outcome)
{
	return total > 0 && outcomes[0].count == total && strcmp(outcomes[0].name, outcome) == 0;
}

static char *
describe_counts(void)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < MAX_OUTCOMES && outcomes[i].name != NULL; i++)
		appendStringInfo(&text, "%s" INT64_FORMAT " %s", i > 0 ? ", " : "", outcomes[i].count,
						 outcomes[i].name);
	if (text.len == 0)
		appendStringInfoString(&text, "no messages");
	return text.data;
}

static void
clear_progress_line(void)
{
	if (shows_progress_line)
		fputs("\r\033[K", stderr);
	shows_progress_line = false;
}

void
report_progress(double fraction)
{
	static int64 shown_at;
	static int64 shown_total;
	bool is_terminal;
	char *counts;

	if (shown_at == 0)
		shown_at = now_ms();
	if (total == shown_total)
		return;
	is_terminal = isatty(STDERR_FILENO);
	if (now_ms() - shown_at < (is_terminal ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS) &&
		(shown_total > 0 || !is_terminal))
		return;
	shown_at = now_ms();
	shown_total = total;
	counts = describe_counts();

	if (!is_terminal)
		pg_log_info("%s", counts);
	else
	{
		pg_logging_set_pre_callback(clear_progress_line);
		clear_progress_line();
		if (fraction >= 0)
			fprintf(stderr, "%.0f%%: ", fraction * 100);
		fputs(counts, stderr);
		shows_progress_line = true;
	}
	free(counts);
}

void
report_totals(void)
{
	char *counts = describe_counts();

	clear_progress_line();
	puts(counts);
	free(counts);
}
