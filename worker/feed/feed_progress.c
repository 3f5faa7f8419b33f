/*
 * feed_progress.c
 *		What a feed tells sessions: its lag, its trouble, and which tickets it has caught up with.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "feed/cluster.h"

static bool
has_reached_goal(const Feed *feed)
{
	ListCell *cell;

	foreach (cell, feed->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			if (partition->stored.next_offset < partition->goal)
				return false;
	return !feed->repairing;
}

/* A goal stands until it is reached, or a busy topic's end would always be ahead of us. */
static void
pursue_goals(Feed *feed)
{
	while (has_reached_goal(feed))
	{
		ListCell *cell;

		feed->published.caught_up = Max(feed->published.caught_up, feed->goal_ticket);
		if (feed->goal_ticket == feed->surveyed_ticket)
			break;
		feed->goal_ticket = feed->surveyed_ticket;
		foreach (cell, feed->topics)
			for_each_partition (partition, (Topic *) lfirst(cell))
				partition->goal = partition->end;
	}
}

static void
measure_lag(Feed *feed, List **ends)
{
	Activity *activity = &feed->published;
	ListCell *cell;

	activity->lag = 0;
	activity->behind_since = activity->heartbeat_at;
	foreach (cell, feed->topics)
	{
		for_each_partition (partition, (Topic *) lfirst(cell))
		{
			const PartitionOffset *stored = &partition->stored;

			if (ends != NULL && partition->end >= 0)
				*ends = lappend(
					*ends, partition_offset_make(stored->topic, stored->partition, partition->end));
			if (stored->next_offset >= partition->end)
				continue;
			activity->lag += partition->end - stored->next_offset;
			activity->behind_since = Min(activity->behind_since, partition->complete_until);
		}
	}
}

/* Like strlcpy, but cuts no character in two. */
static void
copy_clipped(char *to, const char *text, size_t size)
{
	strlcpy(to, text, pg_mbcliplen(text, strlen(text), size - 1) + 1);
}

/* While the feed is stopped, its last lag stands. */
void
feed_publish(Feed *feed, bool with_ends)
{
	Activity *activity = &feed->published;
	const char *problem;
	List *ends = NIL;

	activity->heartbeat_at = GetCurrentTimestamp();
	activity->started |= feed->surveyed;
	if (feed->surveyed)
	{
		pursue_goals(feed);
		measure_lag(feed, with_ends ? &ends : NULL);

		/* With nothing left to write, whatever kept the last batch from committing is past. */
		if (activity->lag == 0 && feed->metadata_problem == NULL)
			feed_note_progress(feed);
	}
	problem = feed->metadata_problem ? feed->metadata_problem
			  : feed->batch_problem  ? feed->batch_problem
									 : "";
	activity->error_may_quote = problem == feed->batch_problem && feed->batch_sqlstate != 0;
	copy_clipped(activity->error, problem, sizeof(activity->error));
	if (feed->cluster != NULL)
		copy_clipped(activity->group, feed->cluster->options->group, sizeof(activity->group));
	activity_publish(feed->sink->id, activity, ends);
}
