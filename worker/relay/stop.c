/*
 * stop.c
 *		The handler of SIGTERM and SIGINT.
 */
#include "postgres_fe.h"

#include "stop.h"

volatile sig_atomic_t stop_requested;

/* A second signal ends the process at once, which is safe at any time. */
static void
request_stop(int signal_number)
{
	stop_requested = true;
	signal(SIGTERM, SIG_DFL);
	signal(SIGINT, SIG_DFL);
}

void
stop_install_handlers(void)
{
	signal(SIGTERM, request_stop);
	signal(SIGINT, request_stop);
}
