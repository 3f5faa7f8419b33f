/*
 * progress.c
 *		How far a reader's committed offsets are from the ends of its topics.
 */
#include "postgres.h"

#include "reader/progress.h"

static bool
has_reached_goal(const Reader *reader)
{
	ListCell *cell;

	foreach (cell, reader->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			if (partition->stored.next_offset < partition->goal)
				return false;
	return !reader->is_repairing;
}

/*
 * The goal is the topics' ends as of some request.  It stays until it is reached, and only then
 * moves to the latest ends.  If it followed them, we would never catch up with a busy topic.
 */
uint64
progress_caught_up(Reader *reader)
{
	uint64 reached = 0;

	while (has_reached_goal(reader))
	{
		ListCell *cell;

		reached = Max(reached, reader->goal_request);
		if (reader->goal_request == reader->checked_request)
			break;
		reader->goal_request = reader->checked_request;
		foreach (cell, reader->topics)
			for_each_partition (partition, (Topic *) lfirst(cell))
				partition->goal = partition->end;
	}
	return reached;
}

int64
progress_lag(const Reader *reader, TimestampTz *behind_since)
{
	int64 lag = 0;
	ListCell *cell;

	foreach (cell, reader->topics)
	{
		for_each_partition (partition, (Topic *) lfirst(cell))
		{
			if (partition->stored.next_offset >= partition->end)
				continue;
			lag += partition->end - partition->stored.next_offset;
			*behind_since = Min(*behind_since, partition->complete_until);
		}
	}
	return lag;
}

List *
progress_ends(const Reader *reader)
{
	List *ends = NIL;
	ListCell *cell;

	foreach (cell, reader->topics)
		for_each_partition (partition, (Topic *) lfirst(cell))
			if (partition->end >= 0)
				ends = lappend(ends,
							   partition_offset_make(partition->stored.topic,
													 partition->stored.partition, partition->end));
	return ends;
}
