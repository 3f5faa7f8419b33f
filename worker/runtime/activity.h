/*
 * activity.h
 *		What a worker knows about a sink and does not store, for sessions to read.
 *
 * It is in shared memory, so a worker that is idle can keep it fresh without writing WAL.
 */
#ifndef LWW_ACTIVITY_H
#define LWW_ACTIVITY_H

#include "datatype/timestamp.h"

#include "catalog/sink.h"

#define MAX_BLOCKERS 8

typedef struct Blockers
{
	int count;
	int pids[MAX_BLOCKERS];
} Blockers;

typedef struct Activity
{
	int64 revision; /* of the sink that this is about */
	pid_t pid;
	bool started; /* its partitions are being fetched */
	TimestampTz heartbeat_at;
	int64 lag;                /* -1 if unknown */
	TimestampTz behind_since; /* if there is lag: the time up to which all has been read */
	uint64 caught_up;         /* all that was in the topics at this request number is committed */
	Blockers blockers;
	char group[256];
	char error[2048];
	bool error_may_quote; /* the error could quote a record */
} Activity;

/* For the sink's worker.  "ends" is a List of PartitionOffsets, or NIL to keep the old ones. */
extern void activity_publish(int32 sink_id, const Activity *activity, List *ends);
extern void activity_withdraw(int32 sink_id);

/* False unless that worker is serving this revision of the sink. */
extern bool activity_read(const Sink *sink, int worker, Activity *activity);
extern List *activity_read_ends(const Sink *sink);

#endif
