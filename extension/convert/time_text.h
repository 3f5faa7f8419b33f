/*
 * time_text.h
 *		Refuses the text of a time that a replay, or another reader, could read otherwise.
 */
#ifndef LWW_TIME_TEXT_H
#define LWW_TIME_TEXT_H

/* The kinds of time that a type holds, anywhere within it. */
#define TIMES_WITH_DATE 0x01
#define TIMES_WITH_ZONE 0x02
#define TIMES_WITHOUT_ZONE 0x04
#define TIMES_AMONG_OTHERS 0x08 /* in a row, whose other attributes can be anything */

/* The TIMES_ flags of a base type; 0 unless it is a date, a time or a timestamp. */
extern int datetime_kind(Oid type);

/* Checks the text of one time.  Returns whether it names a zone other than UTC. */
extern bool datetime_check_text(const char *text, bool has_date);

/* Checks the literal of a range, an array or a row, whose type has these TIMES_ flags. */
extern void datetime_check_literal(const char *text, int times);

#endif
