/*
 * wait_events.c
 *		Registers each wait event when it is first needed.
 */
#include "postgres.h"

#include "compat.h"
#include "wait_events.h"

uint32
wait_event_of(WaitKind kind)
{
	static const char *const names[WAIT_KIND_COUNT] pg_attribute_unused() = {
		[WAIT_LAUNCHER_MAIN] = "LwwLauncherMain",
		[WAIT_WORKER_MAIN] = "LwwWorkerMain",
		[WAIT_KAFKA] = "LwwKafka",
		[WAIT_HTTP] = "LwwHttp",
		[WAIT_FOR_SINK] = "LwwWaitFor",
	};
	static uint32 events[WAIT_KIND_COUNT];

	if (events[kind] == 0)
		events[kind] = WaitEventExtensionNew(names[kind]);
	return events[kind];
}
