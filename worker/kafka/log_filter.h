/*
 * log_filter.h
 *		Keeps statements that may hold a secret option out of the server's log when they fail.
 */
#ifndef LWW_LOG_FILTER_H
#define LWW_LOG_FILTER_H

extern void log_filter_install_hooks(void);

/* The client's current statement is left out of whatever is logged until the next one starts. */
extern void log_filter_hide_statement(void);

#endif
