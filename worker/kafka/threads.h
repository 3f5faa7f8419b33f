/*
 * threads.h
 *		What it takes to have threads in a PostgreSQL process.
 *
 * Only the main thread calls PostgreSQL or takes signals.  The others, librdkafka's and ours,
 * get its attention by writing to the wake-up pipe.
 */
#ifndef LWW_THREADS_H
#define LWW_THREADS_H

#include "datatype/timestamp.h"

#include "wait_events.h"

/* Call this before any thread can start.  Returns the pipe's write end, which is never closed. */
extern int threads_prepare(void);

/* Starts a detached thread.  Returns an errno, or 0. */
extern int thread_start(void *(*main)(void *), void *arg);

/* For any thread. */
extern void threads_wake_main(void);

/* Sleeps until the latch is set, a thread wakes us or the time is up; then checks interrupts. */
extern void threads_wait(long timeout_ms, WaitKind kind);

/* The same, for at most a second and not past the deadline.  Returns false if that has passed. */
extern bool threads_wait_until(TimestampTz deadline, WaitKind kind);

#endif
