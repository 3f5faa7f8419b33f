/*
 * feed.h
 *		A running sink inside its worker: where it is in its topics, and what it has read since.
 *
 * A feed serves one revision of a sink.  After any trouble it drops all that is not committed,
 * and starts again from the stored offsets; there is no other way to recover.
 */
#ifndef LWW_FEED_H
#define LWW_FEED_H

#include "apply/batch.h"
#include "apply/bet.h"
#include "kafka/consumer.h"
#include "kafka/metadata.h"
#include "runtime/activity.h"
#include "runtime/backoff.h"

/*
 * A worker takes what has arrived, so a batch is this large only when it is behind.  Then many
 * keys share each index page that is read, and more records of a key are folded in memory.
 */
#define FEED_MAX_RECORDS 40000
#define FEED_MAX_BYTES (32 * 1024 * 1024)

typedef struct Feed Feed;

/* A record's place by merge_by: exact for any int64, and aligned no more than palloc is. */
typedef long double pg_attribute_aligned(MAXIMUM_ALIGNOF) Rank;

typedef struct Partition
{
	bool assigned;
	PartitionOffset
		stored; /* as committed, but for a newer anchor; its offset is -1 if there is none */
	int64 read; /* the next offset, once the pending records are committed */
	int64 end;  /* as last surveyed, or -1 */
	int64 goal; /* the end at the feed's goal_ticket */
	TimestampTz complete_until; /* the time of the last record applied, or of being at the end */

	/* For telling a loss. */
	TimestampTz unread_since; /* as in a PartitionOffset, but for "read" */
	int64 missed_until;       /* its end when it was assigned, if it had been read before */

	/* For the survey that is under way. */
	PartitionOffset at_survey; /* "stored" as it was then */
	bool probed;
	Fingerprint next_anchor;

	/* For merge_by: the records that it holds back, oldest first. */
	struct Held *first_held;
	struct Held *last_held;
	size_t held_bytes;
	bool throttled;           /* it is not fetched for now, though it counts as assigned */
	TimestampTz read_through; /* all that it had then has been read */

	/* For the transaction that is under way. */
	PartitionOffset storing;
	const Record *newest;
} Partition;

typedef struct Topic
{
	char *name;
	Feed *feed;
	struct Lane *lane; /* NULL until it is fetched */
	int npartitions;
	Partition *partitions;
	bool has_settings;
	bool is_compacted;
	int64 delete_retention_ms;
} Topic;

struct Feed
{
	MemoryContext context;
	const Sink *sink;
	struct Cluster *cluster;
	bool retired;      /* the sink has changed, and the worker should let this feed go */
	int stretch_limit; /* records that one transaction can take in good time */
	Bet bet;
	Activity published;

	/* Since it last started; in run_context. */
	MemoryContext run_context;
	List *topics;
	bool loaded;
	bool repairing;
	bool in_survey;         /* the one that is under way */
	bool surveyed;          /* all its topics have been */
	int sick_surveys;       /* in a row, that found a problem */
	uint64 surveyed_ticket; /* of the last survey that had all the answers */
	uint64 goal_ticket;

	/* Read but not committed; in pending_context. */
	MemoryContext pending_context;
	Record *pending;
	int npending;
	int pending_room;
	bool has_advanced;
	double fetch_seconds;
	char *fetch_fault; /* what came after the pending records */
	bool fetch_fault_is_loss;

	/* For merge_by. */
	Rank *orders;                /* of the pending records */
	bool has_mergeable;          /* more could be committed at once */
	TimestampTz wants_survey_at; /* or 0 */

	/* Passing faults. */
	Backoff backoff;
	char *metadata_problem; /* until the next survey */
	char *batch_problem;    /* until a batch commits */
	int batch_sqlstate;
	TimestampTz problem_logged_at;
	bool problem_is_logged;
};

/* Which running partitions a survey checks to be the logs they were. */
typedef enum Thoroughness
{
	SURVEY_ENDS, /* none */
	SURVEY_MOVED,
	SURVEY_ALL,
} Thoroughness;

/* feed.c */
extern int feed_count; /* in this worker */

extern Feed *feed_create(const Sink *sink, MemoryContext context);
extern void feed_stop(Feed *feed);
extern void feed_destroy(Feed *feed);

/* Locks the sink.  Returns NULL, and retires the feed, if the sink has changed. */
extern Sink *feed_lock_sink(Feed *feed, LOCKMODE mode);

/* Backs off from a passing fault, and fails the sink for any other. */
extern void feed_handle_error(Feed *feed, const ErrorData *error);

/* The SQLSTATE is 0 if the words are our own, and hold nothing of a record. */
extern void feed_back_off(Feed *feed, const char *problem, int sqlstate);
extern void feed_set_survey_problem(Feed *feed, const char *problem);
extern void feed_note_progress(Feed *feed);

/* feed_progress.c */
extern void feed_publish(Feed *feed, bool with_ends);

/* feed_survey.c */
extern void feed_prepare_survey(Feed *feed, Metadata *metadata, Thoroughness thoroughness);
extern void feed_take_survey(Feed *feed, const Metadata *metadata, uint64 request);

/* feed_merge.c: replaces the pending records with those whose turn it is, in their order. */
extern ErrorData *feed_merge(Feed *feed);
extern int64 feed_next_unmerged(const Partition *partition);
extern void feed_count_late(const Feed *feed, int first, int count);

/* feed_batch.c */
extern Record *feed_add_pending(Feed *feed, const Record *record);
extern Partition *feed_partition_of(const Feed *feed, const Record *record);
extern void feed_accept(Topic *topic, const Delivery *delivery);
extern void feed_commit(Feed *feed);
extern void feed_drop_pending(Feed *feed);
extern bool feed_repair_is_through(const Feed *feed);

#define for_each_partition(partition, topic)                                                       \
	for (Partition * (partition) = (topic)->partitions;                                            \
		 (partition) < (topic)->partitions + (topic)->npartitions; (partition)++)

#endif
