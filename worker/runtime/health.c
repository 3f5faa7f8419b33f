/*
 * health.c
 *		Puts together what the catalog and a sink's workers say about it.
 */
#include "postgres.h"

#include "runtime/health.h"
#include "runtime/slots.h"

static void
take_worse(Activity *worst, const Activity *other)
{
	worst->started &= other->started;
	worst->heartbeat_at = Min(worst->heartbeat_at, other->heartbeat_at);
	worst->caught_up = Min(worst->caught_up, other->caught_up);
	if (other->lag > 0 && (worst->lag <= 0 || other->behind_since < worst->behind_since))
		worst->behind_since = other->behind_since;
	worst->lag = worst->lag < 0 || other->lag < 0 ? -1 : Max(worst->lag, other->lag);
	if (worst->error[0] == '\0')
	{
		strlcpy(worst->error, other->error, sizeof(worst->error));
		worst->error_may_quote = other->error_may_quote;
		worst->blockers = other->blockers;
	}
}

/* If a worker is missing, the sink has not started or caught up, and its lag is unknown. */
static void
read_workers(const Sink *sink, Health *health)
{
	Activity *worst = &health->activity;

	for (int worker = 0; worker < sink->workers; worker++)
	{
		Activity activity;

		if (!activity_read(sink, worker, &activity))
		{
			health->error = health->error ? health->error : slot_problem(sink->owner, worker);
			continue;
		}
		if (health->npids == 0)
			*worst = activity;
		take_worse(worst, &activity);
		health->pids[health->npids++] = activity.pid;
	}
	if (health->npids < sink->workers)
		take_worse(worst, &(Activity){.heartbeat_at = DT_NOEND, .lag = -1});
	health->state = worst->error[0] != '\0' ? "retrying" : worst->started ? "running" : "starting";
	if (worst->error[0] != '\0')
		health->error = worst->error;
	health->error_may_quote = worst->error_may_quote;
}

void
read_health(const Sink *sink, Health *health)
{
	*health = (Health){.state = "running"};
	if (sink->paused)
		health->state = "paused";
	else if (sink->failure != NULL)
		*health = (Health){.state = "failed", .error = sink->failure, .error_may_quote = true};
	else if (sink->topics != NIL)
		read_workers(sink, health);
}
