/*
 * wait_events.h
 *		What pg_stat_activity shows while we wait.  Before PostgreSQL 17 each is "Extension".
 */
#ifndef LWW_WAIT_EVENTS_H
#define LWW_WAIT_EVENTS_H

typedef enum WaitKind
{
	WAIT_LAUNCHER_MAIN,
	WAIT_WORKER_MAIN,
	WAIT_KAFKA,
	WAIT_HTTP,
	WAIT_FOR_SINK,
	WAIT_KIND_COUNT
} WaitKind;

extern uint32 wait_event_of(WaitKind kind);

#endif
