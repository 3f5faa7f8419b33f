/*
 * report.h
 *		What a worker tells sessions and the server's log about one running sink.
 *
 * A sink is "retrying" while it has a problem that may pass.  It can have two: one that the last
 * metadata refresh found, and one that made it stop and start again.
 */
#ifndef LWW_REPORT_H
#define LWW_REPORT_H

#include "reader/reader.h"
#include "runtime/activity.h"

typedef struct Report
{
	MemoryContext context;
	const Sink *sink;
	Activity activity;

	char *refresh_problem; /* stands until the next refresh */
	char *restart_problem; /* stands until the sink makes progress */
	int restart_sqlstate;

	TimestampTz problem_logged_at;
	bool problem_is_logged; /* and its end is not */
} Report;

/* It keeps its texts in the current memory context. */
extern void report_init(Report *report, const Sink *sink);

/* NULL clears the problem. */
extern void report_refresh_problem(Report *report, const char *problem);

/* The SQLSTATE is 0 if the words are our own, and so cannot quote a record. */
extern void report_restart_problem(Report *report, const char *problem, int sqlstate);

/* The sink has made progress, so the problem that restarted it is past. */
extern void report_progress(Report *report);

/* Notes the reader's lag.  Returns true if it has none, and nothing wrong with its topics. */
extern bool report_measure(Report *report, Reader *reader);

/* Shows the report to sessions.  "with_ends" replaces the partitions' ends too. */
extern void report_publish(Report *report, const Reader *reader, bool with_ends);
extern void report_withdraw(Report *report);

#endif
