/*
 * report.h
 *		What the relay tells its user: why something failed, and what became of the messages.
 */
#ifndef LWW_RELAY_REPORT_H
#define LWW_RELAY_REPORT_H

/* Notes why a step has failed, for the loop to show.  Returns false, for the step to return. */
extern bool fail(const char *format, ...) pg_attribute_printf(1, 2);
extern const char *last_problem(void);

extern void report_count(const char *outcome, int64 count);

/* Has each message so far had this outcome? */
extern bool report_all_are(const char *outcome);

/*
 * Shows the counts: on a terminal in a line that is kept up to date, and elsewhere once a minute.
 * "fraction" is how much of the input has been read, or negative if that is unknown.
 */
extern void report_progress(double fraction);
extern void report_totals(void);

extern int64 now_ms(void);

#endif
