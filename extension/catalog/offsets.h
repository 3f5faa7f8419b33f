/*
 * offsets.h
 *		How far each sink has read.  These offsets are the truth, and commit with the rows.
 */
#ifndef LWW_OFFSETS_H
#define LWW_OFFSETS_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

/* A record by which a log can be recognised. */
typedef struct Mark
{
	int64 offset; /* -1 if there is none */
	uint64 hash;
} Mark;

#define NO_MARK ((Mark){-1, 0})

typedef struct Position
{
	const char *topic;
	int32 partition;
	int64 next_offset;

	/*
	 * The last record read; and an earlier one, which was seen to be still there after that
	 * had been read.  If both are in the log, it is the log that all our records came from.
	 */
	Mark last;
	Mark anchor;

	TimestampTz unread_since; /* a delete that has not been read cannot be older than this */
	int64 read_until;         /* after a seek backwards: all below this has been read before */
	bool repairing;           /* and on this pass it overwrites */
} Position;

extern Position *position_make(const char *topic, int32 partition, int64 next_offset);

/* A List of Positions, by topic and partition. */
extern List *offsets_load(int32 sink_id);

/* Stores Positions; existing ones stay unless "replace". */
extern void offsets_store(int32 sink_id, List *positions, bool replace);

/* Raises unless "from" is what is stored, which shuts out any second writer. */
extern void offsets_advance(int32 sink_id, const Position *to, int64 from);

/* Ends a repair's first pass, and goes back for the second.  See docs/design.md. */
extern void offsets_repeat_repair(int32 sink_id);

extern void offsets_forget_topic(int32 sink_id, const char *topic);

#endif
