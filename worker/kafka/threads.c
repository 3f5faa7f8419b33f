/*
 * threads.c
 *		What it takes to have threads in a PostgreSQL process.
 */
#include "postgres.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/wait_event.h"
#include "utils/timestamp.h"

#include "kafka/threads.h"

static int wake_pipe[2] = {-1, -1};
static int exit_code;

static void
exit_now(void)
{
	fflush(NULL);
	_exit(exit_code);
}

/*
 * We never wait for a thread to end, since it may be stuck in a DNS lookup.  But exit() would tear
 * down OpenSSL while the thread uses it, and a crash here restarts the whole server.  So once
 * PostgreSQL has cleaned up, we register an exit handler that runs first and skips the others.
 */
static void
skip_library_cleanup(int code, Datum arg)
{
	exit_code = code;
	atexit(exit_now);
}

int
threads_prepare(void)
{
	if (wake_pipe[1] >= 0)
		return wake_pipe[1];
	if (pipe(wake_pipe) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not create a pipe: %m"));
	for (int end = 0; end < 2; end++)
	{
		ReserveExternalFD();
		fcntl(wake_pipe[end], F_SETFL, O_NONBLOCK);
		fcntl(wake_pipe[end], F_SETFD, FD_CLOEXEC);
	}
	on_proc_exit(skip_library_cleanup, 0);
	return wake_pipe[1];
}

int
thread_start(void *(*main)(void *), void *arg)
{
	sigset_t all;
	sigset_t before;
	pthread_t thread;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&thread, NULL, main, arg);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error == 0)
		pthread_detach(thread);
	return error;
}

void
threads_wake_main(void)
{
	/* If the pipe is full, the main thread will wake anyway. */
	ssize_t written pg_attribute_unused() = write(wake_pipe[1], "", 1);
}

void
threads_wait(long timeout_ms, WaitKind kind)
{
	char buffer[256];

	WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_SOCKET_READABLE | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
					  wake_pipe[0], timeout_ms, wait_event_of(kind));
	ResetLatch(MyLatch);
	while (read(wake_pipe[0], buffer, sizeof(buffer)) == sizeof(buffer))
		continue;
	CHECK_FOR_INTERRUPTS();
}

bool
threads_wait_until(TimestampTz deadline, WaitKind kind)
{
	TimestampTz now = GetCurrentTimestamp();

	if (now >= deadline)
		return false;
	threads_wait(TimestampDifferenceMilliseconds(now, Min(deadline, now + USECS_PER_SEC)), kind);
	return true;
}
