/*
 * stop.h
 *		Notes that SIGTERM or SIGINT has asked the relay to stop.
 */
#ifndef LWW_RELAY_STOP_H
#define LWW_RELAY_STOP_H

#include <signal.h>

/* An input that waits for long should look at this meanwhile. */
extern volatile sig_atomic_t stop_requested;

extern void stop_install_handlers(void);

#endif
