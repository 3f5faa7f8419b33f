/*
 * feed.h
 *		A running sink inside its worker: where it is in its topics, and what it has read since.
 *
 * A feed serves one revision of a sink.  After any trouble it drops all that is not committed,
 * and starts again from the stored offsets; there is no other way to recover.
 */
#ifndef LWW_FEED_H
#define LWW_FEED_H

#include "activity.h"
#include "apply/batch.h"
#include "backoff.h"
#include "kafka/consumer.h"
#include "kafka/survey.h"

typedef struct Feed Feed;

typedef struct Partition
{
	bool assigned;
	int64 stored;  /* the next offset, as committed */
	int64 read;    /* the next offset, once the pending records are committed */
	int64 storing; /* the next offset, once the transaction that is under way commits */
	TimestampTz storing_time;
	int64 end;                  /* as last surveyed, or -1 */
	int64 goal;                 /* the end at the feed's goal_ticket */
	TimestampTz complete_until; /* the time of the last record read, or of having read them all */
} Partition;

typedef struct Topic
{
	char *name;
	Feed *feed;
	struct Lane *lane; /* NULL until it is fetched */
	int npartitions;
	Partition *partitions;
} Topic;

struct Feed
{
	MemoryContext context;
	const Sink *sink;
	struct Cluster *cluster;
	bool retired; /* the sink has changed, and the worker should let this feed go */

	/* Since it last started; in run_context. */
	MemoryContext run_context;
	List *topics;
	bool in_survey; /* the one that is under way */
	bool surveyed;
	int sick_surveys;       /* in a row, that found a problem */
	uint64 surveyed_ticket; /* of the last survey that had all the answers */
	uint64 goal_ticket;
	uint64 caught_up_ticket;

	/* Read but not committed; in pending_context. */
	MemoryContext pending_context;
	Record *pending;
	int npending;
	int pending_room;
	bool has_advanced;
	double fetch_seconds;
	char *fetch_fault;

	/* Passing faults. */
	Backoff backoff;
	char *survey_problem; /* until the next survey */
	char *batch_problem;  /* until a batch commits */
	int64 last_lag;
	TimestampTz last_behind_since;
	Blockers blockers;
};

/* feed.c */
extern Feed *feed_create(const Sink *sink, MemoryContext context);
extern void feed_destroy(Feed *feed);
extern void feed_publish(Feed *feed, bool with_ends);

/* Locks the sink.  Returns NULL, and retires the feed, if the sink has changed. */
extern Sink *feed_lock_sink(Feed *feed, LOCKMODE mode);

/* Backs off from a passing fault, and fails the sink for any other. */
extern void feed_handle_error(Feed *feed, const ErrorData *error);
extern void feed_back_off(Feed *feed, const char *problem);
extern void feed_set_survey_problem(Feed *feed, const char *problem);
extern void feed_note_progress(Feed *feed);

/* feed_survey.c */
extern void feed_prepare_survey(Feed *feed, Survey *survey);
extern void feed_take_survey(Feed *feed, const Survey *survey, uint64 ticket);

/* feed_batch.c */
extern void feed_accept(Topic *topic, const Delivery *delivery);
extern void feed_commit(Feed *feed);
extern void feed_drop_pending(Feed *feed);

#define for_each_partition(partition, topic)                                                       \
	for (Partition * (partition) = (topic)->partitions;                                            \
		 (partition) < (topic)->partitions + (topic)->npartitions; (partition)++)

#endif
