/*
 * offsets.h
 *		How far each sink has read.  These offsets are the truth, and commit with the rows.
 */
#ifndef LWW_OFFSETS_H
#define LWW_OFFSETS_H

#include "nodes/pg_list.h"

typedef struct Position
{
	const char *topic;
	int32 partition;
	int64 next_offset;
} Position;

typedef struct Advance
{
	Position to;
	int64 from; /* what the caller takes to be stored */
} Advance;

extern Position *position_make(const char *topic, int32 partition, int64 next_offset);

/* A List of Positions, by topic and partition. */
extern List *offsets_load(int32 sink_id);

/* Stores Positions; existing ones stay unless "replace". */
extern void offsets_store(int32 sink_id, List *positions, bool replace);

/* Stores Advances, or raises if another writer has moved any of them: that is the fence. */
extern void offsets_advance(int32 sink_id, List *advances);

extern void offsets_forget_topic(int32 sink_id, const char *topic);

#endif
