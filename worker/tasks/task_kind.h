/*
 * task_kind.h
 *		What a kind of timed task must provide.  A new kind is a file, a line here, and one in
 *		tasks.c.
 */
#ifndef LWW_TASK_KIND_H
#define LWW_TASK_KIND_H

#include "utils/timestamp.h"

#include "catalog/sink.h"

typedef struct TaskKind
{
	/* An SQL condition on "s", a row of lww.sink, that holds while the sink needs the task. */
	const char *is_needed;

	/* Each sink has its own state, which is zeroed at first and after an error. */
	size_t state_size;

	/* Runs in a transaction, with the sink locked.  Returns when the next step is due. */
	TimestampTz (*step)(const Sink *sink, void *state);
} TaskKind;

/* A step that has found nothing to do rests this many times as long as it took. */
#define TASK_REST_FACTOR 9

extern const TaskKind gap_timeout_task;
extern const TaskKind retry_waiting_task;

#endif
